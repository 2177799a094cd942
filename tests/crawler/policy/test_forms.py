from urllib.parse import parse_qsl

from crawler.policy.forms import FormPage
from crawler.policy.masking import SecretMask
from crawler.policy.sign_in import may_receive_password

URL = "https://wiki.example.org/a/login?next=/"
VALUES = {"user": "zoë", "pw": "a&b"}


def submitted(markup, encoding="utf-8"):
    return FormPage(URL, markup, encoding).login_form(VALUES).submit(VALUES)


def test_the_login_form_is_chosen_and_filled_in_as_a_browser_would():
    sent = submitted("""<base href="/b/"><form action=search><input name=user></form>
        <form action=join method=post><input name=user><input type=password name=pw>
          <input type=password name=again></form>
        <table><form id=f action=go method=POST><tr><td><input type=hidden name=t value="1&amp;2">
          <input name=user value=x><input type=password name=pw><input name=off disabled>
          <input type=checkbox name=keep checked><input type=checkbox name=no>
          <input type=radio name=r value=1><input type=radio name=r value=2 checked>
          <select name=realm><option>A<option value=b selected>B</select>
          <button type=button name=show>Show</button><button name=do value=in>Go</button>
          <input type=submit name=cancel value=Cancel></td></tr></form></table>
        <input form=f type=hidden name=outside value=1>""")
    assert sent[:2] == ("POST", "https://wiki.example.org/b/go")
    assert dict(parse_qsl(sent.body.decode(), True)) == VALUES | {
        "t": "1&2", "keep": "on", "r": "2", "realm": "b", "do": "in", "outside": "1"
    }  # fmt: skip


def test_method_enctype_and_encoding_are_the_forms():
    fields = "<input name=user><input type=password name=pw>"
    sent = submitted(f"<base href=/b/><form>{fields}", "cp1252")
    assert sent[:2] == ("GET", "https://wiki.example.org/a/login?user=zo%EB&pw=a%26b")
    button = "<button formmethod=post formaction=/in formenctype=multipart/form-data>"
    sent = submitted(f"<form>{fields}{button}")
    assert sent.url == "https://wiki.example.org/in"
    assert b'name="pw"\r\n\r\na&b\r\n--' + sent.content_type.split("=")[1].encode() in sent.body


def test_a_page_without_a_login_form_has_none():
    for markup in ("", "<!-- -->", "<form><input name=q></form>"):
        assert FormPage(URL, markup).login_form(VALUES) is None


def test_a_form_to_log_out_is_never_posted_by_itself():
    form = "<form method=post action={}><input type=hidden name=t value=1></form>"
    form += "<script>document.forms[0].submit()</script>"
    assert FormPage(URL, form.format("/callback")).self_posting_form()
    assert not FormPage(URL, form.format("/logout")).self_posting_form()


def test_secrets_are_masked_in_any_spelling_and_words_are_not():
    mask = SecretMask()
    for secret in ("p&ss w0rd!", "postgres"):
        mask.add(secret)
    mask.add_cookies([b"sid=0a1b2c3d4e; HttpOnly", b"auth_next=/Installation_Guide"])
    shown = b"p&amp;ss w0rd! p%26ss+w0rd%21 postgres /Installation_Guide?s=0a1b2c3d4e"
    assert mask.hide(shown) == b"REDACTED REDACTED postgres /Installation_Guide?s=REDACTED"
    assert mask.restore("/b?s=REDACTED&t=REDACTED") == "/b?s=0a1b2c3d4e&t=REDACTED"
    assert b"9f8e" not in mask.hide_in_html(b'<input value="9f8e7d6c5b4a" name="csrf_token">')


def test_a_password_goes_only_where_it_is_expected_and_as_secure():
    expected = {"https://idp.example.com", "http://seed.example.com"}
    allowed = [
        "https://wiki.example.org/in",
        "https://sso.example.org/",
        "https://idp.example.com/",
    ]
    refused = ["http://wiki.example.org/in", "http://seed.example.com/", "https://example.net/"]
    assert [u for u in allowed + refused if may_receive_password(u, URL, expected)] == allowed
