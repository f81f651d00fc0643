import pytest

from ascharted.core.errors import InputError
from ascharted.core.files import decode

LINE = "Discharge medications:\n- Warfarin {} daily\n- Bisoprolol 5 mg daily\n"


@pytest.mark.parametrize("words", ["75 µg", "½ tablet", "2·5 mg", "São João", "“1½–2½”", "………………", "\xa0" * 9])
def test_windows_text_keeps_its_signs(words):
    assert decode(LINE.format(words).encode("cp1252"), "list") == LINE.format(words)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_any_script_is_read_from_unicode(encoding):
    assert decode(LINE.format("出血风险").encode(encoding), "list") == LINE.format("出血风险")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("出血风险", "gbk"), ("出血のリスク", "euc-jp"), ("출혈위험", "cp949"), ("варфарин", "cp1251")],
)
def test_another_script_in_an_old_code_page_is_refused_not_garbled(words, encoding):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        decode(LINE.format(words).encode(encoding), "list")
