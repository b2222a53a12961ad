"""Text in the form in which the inspector compares what was typed with what is stored."""

import unicodedata

# Arabic and Persian keyboards have different characters for the same letters. U+0640 only stretches a word.
_SAME_LETTERS = str.maketrans("يىكةە", "ییکهه", "\u0640")


def fold(text: str) -> str:
    """Without letter case, accents and invisible marks, and with ASCII digits."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_SAME_LETTERS)
    return "".join(
        str(unicodedata.decimal(each, each))
        for each in letters
        if unicodedata.category(each) not in ("Mn", "Cf")
    )
