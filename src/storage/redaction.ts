/** The start of a URL, or of a mistyped one: `htp://`, `http:/`, `https//`, `https:`, `://`. A drive letter is none. */
const URL_PREFIX = /^[\s"'<]*(?:[a-z][a-z\d+.-]+[:;][/\\]+|h[htps]{2,5}(?::|\/\/)|[a-z]?:\/\/+)/i
/** A URL without a scheme, such as `user:password@host/a` or `example.com/a?token=1`. */
const SCHEMELESS_URL = /^(?:[^\s:/\\=]+:[^/\\]*@[\w.:-]+[/?]|[\w-]+(?:(?:\.[\w-]+)*:\d+|(?:\.[\w-]+)+)\/[^?]*\?[\w-]+=)/
/** A password may contain a slash, as an AWS secret key does, so it ends at the `@`. A port is not a password. */
const USER_INFO = /^(?:[^/:[?#]*:(?!\d+(?:[/,?#]|$))[^@]*@)?(?:[^/?#]*@)?/
/** In the URLs of these schemes a `?` may be a wildcard, or part of a name. */
const PATH_SCHEME = /^(?:file|s3a?|s?webhdfs|hdfs):\/\//i
const SECRET_QUERY = /\?(?:.*&)?(?:delegation|x-amz-[\w-]+|\w*(?:signature|token|password|accesskeyid))=.*/is

/** The path or URL without a password, token or signature, for messages and reports. */
export function redactUrl(url: string): string {
  const prefix = URL_PREFIX.exec(url)?.[0] ?? (SCHEMELESS_URL.test(url) ? '' : undefined)
  if (prefix === undefined) return url
  const rest = url.slice(prefix.length).replace(USER_INFO, '')
  return prefix + rest.replace(PATH_SCHEME.test(prefix) ? SECRET_QUERY : /[?#].*/s, '')
}
