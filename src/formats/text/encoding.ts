export const NOT_UTF8 = 'the text is not valid UTF-8; name its encoding with --encoding, such as windows-1252'
