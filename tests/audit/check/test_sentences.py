import pytest

from ctxaudit.audit.check.sentences import compare_sentences, split_sentences


def test_a_wrapped_line_and_the_number_of_an_item_end_no_sentence():
    text = "# Rules\n1. Refund at most\n   100 euros. Be\nkind!\n- Ask first\n- Then act\n请稍等。谢谢。"
    assert [sentence.text for sentence in split_sentences(text)] == [
        *("# Rules", "1. Refund at most 100 euros.", "Be kind!", "- Ask first", "- Then act", "请稍等。", "谢谢。")
    ]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ("A a. B b. C c. D d.", ""),
        ("A\na.\n\nB  b. C c. D d.", ""),
        ("A a. X x.", "1 sentence changed, 2 removed"),
        ("A a. B b. C c. D d. A a. Y y.", "2 sentences added"),
        ("B b. C c. D d. A a.", "1 sentence moved"),
    ],
)
def test_the_count(new, words):
    assert compare_sentences("system", split_sentences("A a. B b. C c. D d."), split_sentences(new))[0] == words


@pytest.mark.parametrize("times", [3, 300, 3000])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("A a. {0}B b.", "X x. {0}Y y.", "2 sentences changed"),
        ("A a. {0}", "{0}A a.", "1 sentence moved"),
        ("A a. {0}{0}B b.", "X x. {0}Be brief. {0}Y y.", "2 sentences changed, 1 added"),
    ],
)
def test_a_repeated_sentence_is_not_taken_for_moved(old, new, words, times):
    before, now = (split_sentences(text.format("Be brief. Be kind. " * times)) for text in (old, new))
    assert compare_sentences("system", before, now)[0] == words
