import { toDataView } from '../../../columnar/arrays.js'
import { decodeUtf8 } from '../../../columnar/column.js'
import { toUint8Array } from '../../../compression/buffer.js'
import type { ByteSource } from '../../../job/bytes.js'
import { MarquetryError } from '../../../job/error.js'
import { ByteCursor, createCorruptDataError } from '../../encodings/varint.js'
import { type ColumnMetaData, FileMetaData, MAGIC, RowGroup } from '../metadata.js'
import { readStruct } from '../thrift.js'

const TAIL_READ_BYTES = 2 ** 16
/** The footer's length, and the magic. */
const TRAILER_BYTES = 8
const ENCRYPTED_MAGIC = 'PARE'
/** Without columns, the file size does not bound the row count. */
const MAX_ROWS_WITHOUT_COLUMNS = 2 ** 31

/** A column chunk, and where its pages lie. */
export interface Chunk extends ColumnMetaData {
  start: number
  end: number
}

export interface RowGroupMetadata {
  rows: number
  chunks: Chunk[]
}

export async function readFooter(source: ByteSource): Promise<FileMetaData> {
  const { size } = source
  const tail = await source.read(Math.max(0, size - TAIL_READ_BYTES), Math.min(size, TAIL_READ_BYTES))
  const magic = size < MAGIC.length + TRAILER_BYTES ? '' : decodeUtf8(tail, tail.length - MAGIC.length)
  if (magic === ENCRYPTED_MAGIC) throw createEncryptedFileError()
  if (magic !== MAGIC) throw new MarquetryError('data', 'this is not a Parquet file, or it is truncated')
  const length = toDataView(tail).getUint32(tail.length - TRAILER_BYTES, true)
  if (length > size - TRAILER_BYTES - MAGIC.length)
    throw createCorruptDataError(`the footer length ${length} exceeds the file size ${size}`)
  const start = tail.length - TRAILER_BYTES - length
  const bytes = start >= 0 ? tail.subarray(start) : await source.read(size - TRAILER_BYTES - length, length)
  const footer = readStruct(FileMetaData, new ByteCursor(toUint8Array(bytes), 0, length))
  if (footer.encryptionAlgorithm !== undefined) throw createEncryptedFileError()
  return footer
}

export function readRowGroup(bytes: Uint8Array, leafCount: number, fileSize: number): RowGroupMetadata {
  const { columns, numRows } = readStruct(RowGroup, new ByteCursor(bytes))
  if (columns.length !== leafCount || numRows < 0 || (leafCount === 0 && numRows > MAX_ROWS_WITHOUT_COLUMNS))
    throw createCorruptDataError('a row group does not match the schema')
  const chunks = columns.map(({ metaData, filePath, cryptoMetadata }): Chunk => {
    if (cryptoMetadata !== undefined) throw createEncryptedFileError()
    if (filePath)
      throw new MarquetryError('unsupported', 'this is a summary of other Parquet files; read those instead')
    if (metaData === undefined) throw createCorruptDataError('a column chunk has no metadata')
    // Some writers give 0 for a page that is not there.
    const offsets = [metaData.dataPageOffset, metaData.dictionaryPageOffset ?? 0].filter((offset) => offset > 0)
    const start = offsets.length > 0 ? Math.min(...offsets) : 0
    const end = start + metaData.compressedSize
    if (end < start || end > fileSize || metaData.numValues < numRows)
      throw createCorruptDataError(
        `a column chunk at [${start}, ${end}) with ${metaData.numValues} values does not fit a file of ${fileSize} bytes and a row group of ${numRows} rows`,
      )
    if (numRows === 0 && metaData.numValues > 0)
      throw createCorruptDataError('a column has more rows than its row group')
    return { start, end, ...metaData }
  })
  return { rows: numRows, chunks }
}

function createEncryptedFileError(): MarquetryError {
  return new MarquetryError('unsupported', 'the file is encrypted; decrypt it with the program that wrote it')
}
