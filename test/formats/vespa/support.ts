import { marquetry, parseLines } from '../../support/library.js'
import { createTestDirectory } from '../../support/test-directory.js'

/** A schema of the type `d`, from pairs such as `{ n: 'int' }`. */
export const createSchemaText = (fields, more = '') =>
  `schema d {\n document d {\n${more}\n${Object.entries(fields)
    .map(([name, type]) => `field ${name} type ${type} { indexing: summary }\n`)
    .join('')}}\n}\n`

/** Converts rows or text, with `schema` as the text of the .sd file, and returns the report, the output and the rejected rows. */
export async function convertInput(input, { schema, ...options }) {
  const t = createTestDirectory()
  const source = typeof input === 'string' ? t.write('in.json', input) : input
  const report = await marquetry.convert(source, t.path('out.jsonl'), {
    rejects: t.path('bad'),
    vespaSchema: schema && t.write('d.sd', schema),
    ...options,
  })
  const text = t.read('out.jsonl')
  return { report, text, lines: parseLines(text), bad: parseLines(t.read('bad')) }
}
