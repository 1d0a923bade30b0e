import { readBinary } from '../read.js'

export async function readArrow(bytes, names) {
  const { file, ...found } = await readBinary('arrow', bytes, names)
  return { ...file, ...found }
}
