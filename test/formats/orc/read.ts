import { readBinary } from '../read.js'

export async function read(bytes, names, rowsOf, directory) {
  const found = await readBinary('orc', bytes, names, rowsOf, directory)
  return { ...found, types: Object.values(found.types) }
}
