import { formatType } from '../../src/columnar/types.js'
import { FORMATS } from '../../src/formats/registry.js'
import { formatJsonRows } from '../columnar/build-column.js'

/** A binary file, the types of the named columns, each one's rows as JSON text, and the size of every read. */
export async function readBinary(format, bytes, names, rowsOf = formatJsonRows, directory = '') {
  const reads = []
  const source = {
    name: `${directory}test.${format}`,
    size: bytes.length,
    isRemote: directory !== '',
    async read(offset, length, into = new Uint8Array(length)) {
      reads.push(length)
      into.set(bytes.subarray(offset, offset + length))
      return into
    },
  }
  const file = await (await FORMATS[format].reader()).reader.open(source)
  const fields = file.schema.fields.filter(({ name }) => names?.includes(name) ?? true)
  const indices = fields.map((field) => file.schema.fields.indexOf(field))
  const columns = Object.fromEntries(fields.map(({ name }) => [name, []]))
  let rows = 0
  try {
    for (const part of file.splits.keys()) {
      for await (const batch of file.read(part, indices)) {
        for (const [i, { name }] of fields.entries()) columns[name] = columns[name].concat(rowsOf(batch.columns[i]))
        rows += batch.length
      }
    }
  } finally {
    file.close?.()
  }
  return {
    file,
    types: Object.fromEntries(fields.map(({ name, type }) => [name, formatType(type)])),
    columns,
    rows,
    reads,
  }
}
