import { sep } from 'node:path'
import { MarquetryError } from '../job/error.js'
import { localStorage, resolveRealPath } from './local/local.js'
import { redactUrl } from './redaction.js'
import type { Storage } from './storage.js'

export { redactUrl }

export type StorageKind = 'local' | 's3' | 'hdfs' | 'http'

const SCHEME = /^([a-z][a-z\d+.-]+):\/\//i
const SCHEME_WITH_ONE_SLASH = /^(\w+):(?:\/(?!\/)|\\)/
const KINDS = new Map<string, StorageKind>([
  ['file', 'local'],
  ['s3', 's3'],
  ['s3a', 's3'],
  ['hdfs', 'hdfs'],
  ['webhdfs', 'hdfs'],
  ['swebhdfs', 'hdfs'],
  ['http', 'http'],
  ['https', 'http'],
])

export function getStorageKind(url: string): StorageKind {
  const mistypedScheme = SCHEME_WITH_ONE_SLASH.exec(url)?.[1].toLowerCase()
  if (mistypedScheme !== undefined && KINDS.has(mistypedScheme) && mistypedScheme !== 'file')
    throw new MarquetryError('usage', `a URL starts with ${mistypedScheme}://, with two slashes`, {
      file: redactUrl(url),
    })
  const scheme = SCHEME.exec(url)?.[1].toLowerCase() ?? 'file'
  const kind = KINDS.get(scheme)
  if (kind !== undefined) return kind
  const schemes = [...KINDS.keys()].join(', ')
  throw new MarquetryError('usage', `a URL starts with one of ${schemes}, not ${scheme}`, { file: redactUrl(url) })
}

/** The storage that a path or URL belongs to. All but the local one load on demand. */
export async function loadStorage(url: string): Promise<Storage> {
  switch (getStorageKind(url)) {
    case 'local':
      return localStorage
    case 's3':
      return (await import('./s3/s3.js')).s3Storage
    case 'hdfs':
      return (await import('./hdfs/hdfs.js')).hdfsStorage
    case 'http':
      return (await import('./http.js')).httpStorage
  }
}

/** The canonical form of a path or URL, with no secret and no trailing slash. */
export function getCanonicalUrl(url: string): string {
  const kind = getStorageKind(url)
  const normalized =
    kind === 'local' ? resolveRealPath(url).replaceAll(sep, '/') : redactUrl(url).replace(SCHEME, `${kind}://`)
  return normalized.replace(/\/+$/, '')
}

/** Whether two paths or URLs name the same file, or the first lies in the directory that the second names. */
export async function isWithin(url: string, other: string): Promise<boolean> {
  return `${getCanonicalUrl(url)}/`.startsWith(`${getCanonicalUrl(other)}/`)
}
