import pytest

from crawler.policy.actions import action_of_link, action_of_url, links_to_follow

SITE = "https://wiki.example.org"

ACTIONS_BY_URL = [
    "/logout",
    "/accounts/logout/",
    "/admin/logout/",
    "/users/sign_out",
    "/Account/LogOff",
    "/logout.action",
    "/abmelden",
    "/index.php?title=Special:UserLogout&returnto=Main",
    "/wiki/Special:UserLogout",
    "/wiki/Spezial:Abmelden",
    "/index.php?title=Main&action=delete",
    "/doku.php?id=start&do=logout&sectok=1",
    "/?logout=1",
    "/user/logout",
    "/wp-login.php?action=logout&_wpnonce=12",
    "/wp-admin/post.php?post=4&action=trash",
    "/deconnexion",
    "/login/logout.php?sesskey=a",
    "/course/mod.php?sesskey=a&delete=12",
    "/index.php?task=user.logout",
    "/pages/removepage.action?pageId=7",
    "/admin/auth/user/1/delete/",
    "/delete/5",
    "/delete.php?id=3",
    "/notes/delete?id=3",
    "/deleteUser.do?id=1",
    "/wp-admin/comment.php?action=deletecomment&c=1",
]
ACTIONS_IF_LOGGED_IN = [
    *[("/bye", text) for text in ("Log out", "Sign out (ann)", "Abmelden", "Se déconnecter")],
    *[("/bye", text) for text in ("Cerrar sesión", "Выйти", "ログアウト", "退出", "» LOG OUT")],
    *[("/x?n=1", text) for text in ("Delete", "Löschen", "Supprimer", "删除", "Delete this page")],
    *[("/wiki/logout", ""), ("/docs/logout", "Log out"), ("/logout.html", "")],
    *[("/wiki/Salaries/delete", ""), ("/wiki/delete/Salaries", "x"), ("/a?sesskey=abc", "Hide")],
]
PAGES = [
    *[("/sql-delete.html", "DELETE"), ("/docs/15/sql-delete.html", "Delete"), ("/sql-delete", "")],
    *[("/docs/how-to-log-out", "Log out"), ("/how-to-log-out", "How to log out")],
    *[("/docs/logout.html", "Logout"), ("/docs/auth/logout", "Logging users out")],
    *[("/docs/Web/HTTP/Methods/DELETE", "DELETE"), ("/docs/Map/delete", "delete()")],
    *[("/delete.html", "Delete"), ("/manual/function.delete.php", "delete"), ("/blog-outline", "")],
    *[("/doku.php?id=sql:delete", "DELETE"), ("/index.php?title=Deleting_files", "Delete files")],
    *[("/pages/viewpage.action?pageId=3", "Delete page"), ("/2020/05/delete-a-branch", "")],
    *[("/search?q=delete", ""), ("/library/os.html", "remove"), ("/catalog-outlet/4", "Model")],
]


@pytest.mark.parametrize("path", ACTIONS_BY_URL)
def test_an_action_is_known_by_its_url(path):
    assert action_of_url(SITE + path)


@pytest.mark.parametrize(("path", "text"), ACTIONS_IF_LOGGED_IN)
def test_a_doubtful_link_is_an_action_for_a_crawl_with_credentials(path, text):
    assert action_of_link(SITE + path, text, has_credentials=True)
    assert not action_of_url(SITE + path)


@pytest.mark.parametrize(("path", "text"), PAGES)
def test_a_page_about_an_action_is_none(path, text):
    assert not action_of_link(SITE + path, text, has_credentials=True)
    assert not action_of_url(SITE + path)


def test_an_icon_goes_with_its_link_but_a_titled_link_stays():
    links = [("/bye", ""), ("/bye", "Log out"), ("/posts/1", "Destroy"), ("/posts/1", "Tea")]
    links = [(SITE + path, text, False) for path, text in links]
    assert links_to_follow(links, has_credentials=True) == [f"{SITE}/posts/1"]
    assert f"{SITE}/bye" in links_to_follow(links, has_credentials=False)
