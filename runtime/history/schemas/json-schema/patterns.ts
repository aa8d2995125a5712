// Most producers check a pattern in Java, whose syntax is wider than JavaScript's.

const ANY_TEXT = /(?:)/;
/** Outside Unicode mode JavaScript accepts these, and takes them for plain letters. */
const MISREAD_ESCAPE = /\\[AEGHQRXZahpPz]/;

function compiled(pattern: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return undefined;
  }
}

/** Unicode mode refuses needless escapes, such as `\-`. */
const withPortableEscapes = (pattern: string): string =>
  pattern.replace(
    /\\([^A-Za-z0-9])/gu,
    (_, sign: string) => `\\u{${sign.codePointAt(0)?.toString(16)}}`,
  );

/** A pattern that JavaScript cannot read is not checked, as it would refuse valid messages. */
export const regExp = (pattern: string, flags: string): RegExp =>
  compiled(withPortableEscapes(pattern), flags) ??
  (MISREAD_ESCAPE.test(pattern) ? undefined : compiled(pattern, '')) ??
  ANY_TEXT;
