import nativePath, { type PlatformPath } from 'node:path'

const URL_SCHEME = /^[a-z][a-z\d+.-]+:\/\//i

/**
 * A local path with `/` as its separator, which Windows accepts too and which all path logic above this assumes.
 * URLs are unchanged, and so is a backslash on POSIX, where it is part of a name or escapes a wildcard.
 */
export function normalizeSeparators(url: string, path: PlatformPath = nativePath): string {
  return URL_SCHEME.test(url) ? url : url.replaceAll(path.sep, '/')
}

export function hasTrailingSeparator(url: string, path: PlatformPath = nativePath): boolean {
  return normalizeSeparators(url, path).endsWith('/')
}

/** The prefix that is not a directory name: a URL's scheme and authority, a drive, a UNC share, or `/`. */
export function getRoot(url: string, path: PlatformPath = nativePath): string {
  if (URL_SCHEME.test(url)) return /^[^/]+:\/\/[^/]*\/?/.exec(url)?.[0] ?? ''
  return path.parse(url).root
}

/**
 * The directories to create for the absolute path `directory` to exist, innermost first. A root is never among them:
 * on Windows `mkdir` fails for `D:\`, even with `recursive`.
 */
export function findMissingDirectories(
  directory: string,
  exists: (directory: string) => boolean,
  path: PlatformPath = nativePath,
): string[] {
  const missing: string[] = []
  for (
    let current = directory;
    path.dirname(current) !== current && !exists(current);
    current = path.dirname(current)
  ) {
    missing.push(current)
  }
  return missing
}
