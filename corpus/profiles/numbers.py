from corpus.languages.chinese import LANGUAGE

is_number = LANGUAGE.is_number
