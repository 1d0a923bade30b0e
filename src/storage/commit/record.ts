import { MarquetryError } from '../../job/error.js'
import { createArraySerializer, createObjectSerializer } from '../../job/json-serializer.js'

const FORMAT_VERSION = 1
const RECORD_NAME = /^commit-(\d{12})$/

/** The subdirectory for commit records and staged files. docs/directories.md describes it. */
export const LOG_DIRECTORY = '_marquetry'
export const SUCCESS_FILE = '_SUCCESS'

export interface StagedFile {
  /** The file's name in the log directory. It has no suffix, so that no engine's glob takes it for data. */
  staged: string
  /** Its final path, relative to the directory. */
  path: string
}

/** The state that each commit passes to the next. */
export interface DirectoryState {
  /** Committed data files that stay under their staged names, where only Marquetry finds them. */
  hidden: readonly StagedFile[]
  /** Small JSON values, under a key for each feature that keeps some. */
  meta: Readonly<Record<string, unknown>>
}

/** One commit. It takes effect for Marquetry when its record appears, and for other engines as it is applied. */
export interface CommitRecord extends DirectoryState {
  number: number
  /** The latest commit that did more than add one new data file. A listing that spans no such commit cannot be torn. */
  barrier: number
  add: readonly StagedFile[]
  /** Paths relative to the directory. */
  remove: readonly string[]
  /** Whether `_SUCCESS` is still to be written. */
  success: boolean
}

const STORED_FILES = createArraySerializer(createObjectSerializer<StagedFile>({ staged: 'staged', path: 'path' }))

/** The commit number is stored in the file name. Each value in `meta` is serialized by the feature that owns it. */
const STORED_RECORD = createObjectSerializer<Omit<CommitRecord, 'number'>>({
  barrier: 'barrier',
  add: ['add', STORED_FILES],
  remove: 'remove',
  success: 'success',
  hidden: ['hidden', STORED_FILES],
  meta: ['meta', { serialize: (meta) => meta, deserialize: (json) => json as DirectoryState['meta'] }],
})

export function createEmptyRecord(number: number): CommitRecord {
  return { number, barrier: number, add: [], remove: [], success: false, hidden: [], meta: {} }
}

export function formatRecordName(number: number): string {
  return `commit-${String(number).padStart(12, '0')}`
}

/** Zero for any other file name. */
export function parseRecordNumber(name: string): number {
  return Number(RECORD_NAME.exec(name)?.[1] ?? 0)
}

export function hasPendingSteps(record: CommitRecord): boolean {
  return record.add.length > 0 || record.remove.length > 0 || record.success
}

export function hasState(record: CommitRecord): boolean {
  return record.hidden.length > 0 || Object.keys(record.meta).length > 0
}

/** A record without steps or state is an empty file, the only kind that Polars ignores in a directory. */
export function encodeRecord(record: CommitRecord): Uint8Array {
  const stored = STORED_RECORD.serialize(record) as object
  return Buffer.from(
    hasPendingSteps(record) || hasState(record) ? JSON.stringify({ version: FORMAT_VERSION, ...stored }) : '',
  )
}

export function decodeRecord(bytes: Buffer, number: number, file: string): CommitRecord {
  if (bytes.length === 0) return createEmptyRecord(number)
  try {
    const { version, ...stored } = JSON.parse(bytes.toString())
    if (version > FORMAT_VERSION) {
      throw new MarquetryError('unsupported', `a newer Marquetry wrote this directory, in format ${version}`, { file })
    }
    const record: CommitRecord = { ...createEmptyRecord(number), ...STORED_RECORD.deserialize(stored) }
    if (version === FORMAT_VERSION && record.meta !== null && hasOnlyInnerPaths(record)) return record
  } catch (error) {
    if (error instanceof MarquetryError) throw error
  }
  throw new MarquetryError('data', 'this commit record is corrupt', { file })
}

/** Any later writer applies a record, so its paths must not lead outside the directory. */
export function hasOnlyInnerPaths({ add, hidden, remove }: CommitRecord): boolean {
  const paths = [...add, ...hidden].flatMap((file) => [file.staged, file.path]).concat(remove)
  return paths.every((path) => path.split(/[/\\]/).every((name) => name !== '' && name !== '.' && name !== '..'))
}
