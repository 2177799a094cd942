"""Languages by their own names, as a reader of each would look for them."""

_NAMES = """
af Afrikaans, id Bahasa Indonesia, ms Bahasa Melayu, ca Català, cs Čeština, cy Cymraeg, da Dansk,
de Deutsch, et Eesti, en English, es Español, eo Esperanto, eu Euskara, fr Français, ga Gaeilge,
gl Galego, hr Hrvatski, is Íslenska, it Italiano, sw Kiswahili, lv Latviešu, lt Lietuvių, hu Magyar,
nl Nederlands, no Norsk, nb Norsk bokmål, pl Polski, pt Português, ro Română, sq Shqip,
sk Slovenčina, sl Slovenščina, fi Suomi, sv Svenska, tl Tagalog, vi Tiếng Việt, tr Türkçe,
el Ελληνικά, bg Български, ru Русский, sr Српски, uk Українська, hy Հայերեն, ka ქართული, he עברית,
ar العربية, fa فارسی, ur اردو, hi हिन्दी, ne नेपाली, bn বাংলা, ta தமிழ், th ไทย, ko 한국어, ja 日本語,
zh 中文
"""

LANGUAGE_NAMES = dict(entry.strip().split(" ", 1) for entry in _NAMES.split(","))
