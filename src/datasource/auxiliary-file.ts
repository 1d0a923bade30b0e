import { MarquetryError } from '../job/error.js'
import { loadStorage, redactUrl } from '../storage/schemes.js'
import { decodeTextStream, peekStream } from './decoding.js'
import { streamStoredBytes } from './input.js'

const MAX_FILE_BYTES = 64 * 2 ** 20

/** All the text of a small file that a job names, such as a schema. */
export async function readText(url: string): Promise<string> {
  const file = redactUrl(url)
  const entry = await (await loadStorage(url)).stat(url)
  if (entry === undefined || entry.kind === 'directory') throw new MarquetryError('not-found', 'no such file', { file })
  const { head, isComplete, close } = await peekStream(
    decodeTextStream(streamStoredBytes({ kind: 'file', entry }, file), file),
    MAX_FILE_BYTES,
  )
  close()
  if (!isComplete) throw new MarquetryError('limit', `it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`, { file })
  return new TextDecoder().decode(head)
}
