import { mkdirSync } from 'node:fs'
import { availableParallelism, totalmem } from 'node:os'
import type { DuckDBConnection, DuckDBValue } from '@duckdb/node-api'
import type { ExecutionContext } from '../../execution/context.js'
import { createSpillError } from '../../execution/spill.js'
import { MarquetryError } from '../../job/error.js'
import type { Job } from '../../job/job.js'

const MIB = 2 ** 20
const DEFAULT_MEMORY = 1024 * MIB
/** The rest of `--memory` is for the runtime, and for what DuckDB allocates outside its limit. */
const DUCKDB_SHARE = 0.5
const MIN_MEMORY = 64 * MIB
const MEMORY_PER_THREAD = 100 * MIB
/** The memory that a thread needs for each sorted run during the merge: measured, plus a margin. */
const MEMORY_PER_RUN = 12 * MIB
const ROW_GROUP_BYTES = 8 * MIB
const [MIN_GROUP_ROWS, MAX_GROUP_ROWS] = [2048, 122_880]
/** An interrupt is lost if no query is running yet, so it is repeated. */
const INTERRUPT_INTERVAL_MS = 20

/** The kinds of DuckDB error that indicate an error in the query, and not in the data. */
const USAGE_ERRORS = /^(Parser|Binder|Catalog|Syntax|Permission|Not implemented|Missing Extension|Parameter.*?) Error/

/** DuckDB quotes the statement that failed, which helps only where the user wrote it. */
const GENERATED_STATEMENT = /\s*LINE 1: (COPY|FROM query|\.\.\.).*/s

export type ParameterValues = Record<string, DuckDBValue>

export interface Workload {
  files: string[]
  /** The uncompressed size of the rows to read. */
  bytes: number
}

/**
 * A sort that spills makes runs of a thread's share of memory, and then every thread holds part of every run. So the
 * share that a thread needs grows with the square root of the data, and less memory must mean fewer threads.
 */
export function getResourceLimits(
  job: Pick<Job, 'memory' | 'threads'>,
  bytes: number,
): { memory: number; threads: number } {
  const perThread = Math.max(MEMORY_PER_THREAD, Math.sqrt(bytes * MEMORY_PER_RUN))
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity)
  const totalMemory = job.memory ?? Math.min(Math.max(DEFAULT_MEMORY, perThread / DUCKDB_SHARE), available / 2)
  const memory = Math.max(MIN_MEMORY, totalMemory * DUCKDB_SHARE)
  const threads = Math.min(job.threads ?? availableParallelism(), Math.floor(memory / perThread))
  return { memory, threads: Math.max(1, threads) }
}

/** Runs `use` on a new DuckDB instance. It must call `restrictConnection` before it runs a query over data. */
export async function withDatabase<T>(
  context: ExecutionContext,
  use: (connection: DuckDBConnection) => Promise<T>,
): Promise<T> {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const { signal, spillManager } = context
  const spillDirectory = spillManager.createPath()
  mkdirSync(spillDirectory)
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    allow_community_extensions: 'false',
    allow_persistent_secrets: 'false',
    enable_external_file_cache: 'false',
    temp_directory: spillDirectory,
  })
  const connection = await instance.connect()
  const interruptTimer = setInterval(() => signal.aborted && connection.interrupt(), INTERRUPT_INTERVAL_MS)
  try {
    signal.throwIfAborted()
    return await use(connection)
  } catch (error) {
    signal.throwIfAborted()
    throw error instanceof MarquetryError || 'syscall' in (error as Error) ? error : translateError(error as Error)
  } finally {
    clearInterval(interruptTimer)
    connection.closeSync()
    instance.closeSync()
  }
}

/** Sets the resource limits, and restricts DuckDB to `files` and its spill directory, without network access. */
export async function restrictConnection(
  connection: DuckDBConnection,
  job: Job,
  { files, bytes }: Workload,
): Promise<void> {
  const { listValue } = await import('@duckdb/node-api')
  const { memory, threads } = getResourceLimits(job, bytes)
  await connection.run(`SET memory_limit = '${Math.floor(memory)}B'; SET threads = ${threads}`)
  await connection.run('SET allowed_paths = $files', { files: listValue(files) })
  await connection.run("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'")
  await connection.run('SET enable_external_access = false; SET lock_configuration = true')
}

/** Writes a query's rows to the file `$marquetry_result`, in row groups of a size that suits rows of about `rowBytes`. */
export function createCopyStatement(query: string, rowBytes: number): string {
  const rows = Math.min(MAX_GROUP_ROWS, Math.max(MIN_GROUP_ROWS, Math.floor(ROW_GROUP_BYTES / (rowBytes || 1))))
  const options = `FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE ${rows}, WRITE_BLOOM_FILTER false, USE_TMP_FILE false`
  return `COPY (${query}) TO $marquetry_result (${options})`
}

function translateError(error: Error): MarquetryError {
  const message = error.message.replace(/^Failed to [\w ]+: /, '').replace(GENERATED_STATEMENT, '')
  const [firstLine] = message.split('\n')
  const createError = (code: MarquetryError['code'], reason: string) =>
    new MarquetryError(code, reason, {}, { cause: error })
  if (/temp_directory_size|^IO Error/.test(message)) return createSpillError(firstLine, error)
  if (message.startsWith('Out of Memory'))
    return createError('limit', `this needs more memory than --memory allows (${firstLine})`)
  if (message.startsWith('Permission'))
    return createError('usage', `--sql can read only the inputs, each as a table named after its file (${firstLine})`)
  return createError(USAGE_ERRORS.test(message) ? 'usage' : 'data', `--sql: ${message.trimEnd()}`)
}
