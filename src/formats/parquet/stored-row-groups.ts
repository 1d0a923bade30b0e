import { ByteSink } from '../../columnar/byte-sink.js'
import type { ByteSource } from '../../job/bytes.js'
import type { EncodedChunk, WritePlan } from '../writer.js'
import { readFooter, readRowGroup } from './decode/footer.js'
import { encodeRelativeRowGroup, type RelativeRowGroup } from './encode/row-group-metadata.js'
import { createSchemaElements } from './encode/schema.js'
import { FileMetaData, type SchemaElement } from './metadata.js'
import { getStoredFields } from './spark-types.js'
import { CODECS, CREATED_BY, getCodecName } from './writer.js'

/** A row group as an `EncodedChunk`, with its byte range in place of its bytes. */
export interface StoredRowGroup extends Omit<EncodedChunk<RelativeRowGroup>, 'bytes'> {
  start: number
  end: number
}

/**
 * The file's row groups, if an encoder with this plan would produce the same. That never holds for another writer's,
 * whose statistics and calendar depend on its own footer.
 */
export async function readStoredRowGroups(source: ByteSource, plan: WritePlan): Promise<StoredRowGroup[] | undefined> {
  const { createdBy, schema, rowGroups } = await readFooter(source)
  const { elements, paths } = createSchemaElements(getStoredFields(plan))
  if (createdBy !== CREATED_BY || Buffer.compare(encodeSchema(schema), encodeSchema(elements)) !== 0) return undefined
  // A file does not record its compression level.
  if (plan.compression?.level !== undefined) return undefined
  const groups: StoredRowGroup[] = []
  for (const bytes of rowGroups) {
    const { rows, chunks } = readRowGroup(bytes, paths.length, source.size)
    const isReusable = chunks.every(({ codec, start }, i) => {
      return codec === CODECS[getCodecName(plan)] && (i === 0 || start === chunks[i - 1].end)
    })
    if (!isReusable || chunks.length === 0) return undefined
    const [{ start }, { end }] = [chunks[0], chunks[chunks.length - 1]]
    const relativeChunks = chunks.map((chunk) => ({
      ...chunk,
      dataPageOffset: chunk.dataPageOffset - start,
      dictionaryPageOffset: chunk.dictionaryPageOffset && chunk.dictionaryPageOffset - start,
    }))
    groups.push({ rows, meta: encodeRelativeRowGroup(relativeChunks, rows), start, end })
  }
  return groups
}

function encodeSchema(schema: SchemaElement[]): Uint8Array {
  const sink = new ByteSink()
  FileMetaData.write(sink, { version: 1, schema, numRows: 0, rowGroups: [] })
  return sink.getWrittenBytes()
}
