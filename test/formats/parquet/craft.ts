import { ByteSink } from '../../../src/columnar/byte-sink.js'
import { ByteCursor } from '../../../src/formats/encodings/varint.js'
import { FileMetaData, PageHeader, RowGroup } from '../../../src/formats/parquet/metadata.js'
import { readStruct } from '../../../src/formats/parquet/thrift.js'

export const encodeInt32s = (...values) => Buffer.from(Int32Array.from(values).buffer)

function encodeThrift(codec, value) {
  const sink = new ByteSink()
  codec.write(sink, value)
  return Buffer.from(sink.getWrittenBytes())
}

function appendFooter(pages, footer) {
  const bytes = encodeThrift(FileMetaData, {
    ...footer,
    rowGroups: footer.rowGroups.map((group) => encodeThrift(RowGroup, group)),
  })
  return Buffer.concat([pages, bytes, encodeInt32s(bytes.length), Buffer.from('PAR1')])
}

/** The same file, with its footer as `edit` leaves it. */
export function editFooter(bytes, edit) {
  const start = bytes.length - 8 - bytes.readUint32LE(bytes.length - 8)
  const footer = readStruct(FileMetaData, new ByteCursor(bytes, start))
  footer.rowGroups = footer.rowGroups.map((group) => readStruct(RowGroup, new ByteCursor(group)))
  edit(footer)
  return appendFooter(bytes.subarray(0, start), footer)
}

/** A version 1 page's levels, each as a run of one. */
export const encodeLevels = (...values) =>
  Buffer.from([...encodeInt32s(2 * values.length), ...values.flatMap((level) => [2, level])])

/** A file of one leaf column and one page, without a CRC. `schema` is the elements below the root. */
export function createSinglePageFile({ schema, body, rows, values = rows, header, data, chunk, metadata = {} }) {
  const sizes = { uncompressedSize: body.length, compressedSize: body.length }
  const counts = { numValues: values, encoding: 0, definitionEncoding: 3, repetitionEncoding: 3, ...data }
  const page = Buffer.concat([encodeThrift(PageHeader, { type: 0, ...sizes, data: counts, ...header }), body])
  const metaData = {
    ...{ type: schema.at(-1).type, codec: 0, numValues: values, dataPageOffset: 4 },
    ...{ uncompressedSize: page.length, compressedSize: page.length, ...chunk },
  }
  return appendFooter(Buffer.concat([Buffer.from('PAR1'), page]), {
    version: 1,
    schema: [{ name: 'root', numChildren: 1 }, ...schema],
    numRows: rows,
    rowGroups: [{ numRows: rows, columns: [{ metaData }] }],
    keyValues: Object.entries(metadata).map(([key, value]) => ({ key, value: Buffer.from(value) })),
  })
}
