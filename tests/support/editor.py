"""A user's item pipeline, which drops drafts and changes the other pages."""

from scrapy.exceptions import DropItem


class Editor:
    def process_item(self, item):
        if item.title == "Draft":
            raise DropItem("unfinished")
        item.description = "edited"
        return item
