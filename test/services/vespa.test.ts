import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { marquetry, parseLines } from '../support/library.js'
import { createTestDirectory, ROOT } from '../support/test-directory.js'

const SAMPLES = join(ROOT, '../shared/samples/vespa')

const decodeHexCells = (hex, width, read) => {
  const bytes = Buffer.from(hex, 'hex')
  return Array.from({ length: bytes.length / width }, (_, i) => bytes[read](i * width))
}
/** The fields that a sample writes in another form than Marquetry, each as Vespa's documentation says that it is read. */
const NORMALIZERS = {
  music: { category_scores: (cells) => ({ cells }) },
  purchase: { price: Number, tax: Number },
  vector: { vector: ({ values }) => ({ values: decodeHexCells(values, 1, 'readInt8') }) },
  recipe: {
    step_vectors: ({ blocks, steep, ...others }) => {
      if (blocks) return { blocks: Object.fromEntries(blocks.map(({ address, values }) => [address.step, values])) }
      return { blocks: steep ? { steep: decodeHexCells(steep, 4, 'readFloatBE') } : others }
    },
  },
}

const names = ['ad', 'mail', 'music', 'mydoc', 'purchase', 'recipe', 'vector']
test.each(
  names.flatMap((name) => [
    [name, 'declared'],
    [name, 'inferred'],
  ]),
)('%s goes to Parquet, with %s types, and back', async (name, types) => {
  const t = createTestDirectory()
  const feed = join(SAMPLES, name, readdirSync(join(SAMPLES, name)).find((file) => file.includes('.json'))!)
  const vespaSchema = join(SAMPLES, name, `${name}.sd`)
  await marquetry.convert(feed, t.path('a.parquet'), { from: 'vespa', ...(types === 'declared' && { vespaSchema }) })
  await marquetry.convert(t.path('a.parquet'), t.path('back.json'), { to: 'vespa', vespaSchema })
  const text = readFileSync(feed, 'utf8')
  const operations = feed.endsWith('l') ? parseLines(text) : [JSON.parse(text)].flat()
  for (const { fields } of operations)
    for (const [key, normalize] of Object.entries(NORMALIZERS[name] ?? {})) fields[key] = normalize(fields[key])
  expect(JSON.parse(t.read('back.json'))).toEqual(operations)
})
