import { expect, test } from 'vitest'
import { createField, FLOAT64, INT64, STRING } from '../../src/columnar/types.js'
import { createLazyTask } from '../../src/execution/executor.js'
import { RejectsFile } from '../../src/execution/rejects.js'
import { runWithSchemaSpeculation } from '../../src/execution/speculation/driver.js'
import { SpillManager } from '../../src/execution/spill.js'
import { createTaskResult } from '../../src/execution/task.js'

const SPLIT_BYTES = 32 * 2 ** 20
/** Each type holds the values of those before it. */
const TYPES = { int: INT64, float: FLOAT64, string: STRING }
const getRank = (typeName) => Object.keys(TYPES).indexOf(typeName)

/**
 * Runs the driver over one column with a fake scan, executor and sink. Each split is the type that its values need, or
 * an object with that `type` and a function from the speculative type to further properties of its task's result.
 */
async function run(splitSpecs, { isStreaming, scanFirst } = {}) {
  const specs = splitSpecs.map((spec) => (typeof spec === 'string' ? { type: spec } : spec))
  const log = []
  let inferred = 'int'
  const scan = {
    isSchemaFinal: false,
    getSchema: () => ({
      readPlan: { fields: [createField('v', TYPES[inferred])] },
      key: inferred,
      metadata: {},
      typeWarnings: [],
      warnings: [],
    }),
    async *createSplits() {
      for (const index of specs.keys())
        yield { segments: [{ kind: 'file', index, inputIndex: 0, name: 'in', isFirst: true }], storedBytes: 1 }
    },
    addStatistics({ typeStatistics: type }) {
      if (getRank(type) > getRank(inferred)) inferred = type
    },
    applyLayoutHint: (_, hint) => log.push(`hint ${hint}`),
  }
  async function* runTask({ readPlan }, { segments: [{ index }] }, { inferOnly }) {
    const { type, getResult } = specs[index]
    const speculative = readPlan.fields[0].type.kind
    const hasTypeMismatch = getRank(type) > getRank(speculative)
    if (inferOnly) log.push(`infer ${index}`)
    else if (!hasTypeMismatch) yield { kind: 'chunk', chunk: { meta: index } }
    const counts = { rowsRead: 1, rowsEmitted: 1, uncompressedBytes: SPLIT_BYTES }
    const result = { ...createTaskResult(), ...counts, typeStatistics: type, hasTypeMismatch }
    yield { kind: 'done', result: { ...result, ...getResult?.(speculative, log) } }
  }
  const sink = {
    begin: async ({ fields }) => void log.push(`begin ${fields[0].type.kind}`),
    appendChunk: async ({ meta }) => void log.push(`write ${meta}`),
    buffer: isStreaming && { isStreaming, flush: async () => log.push('flush'), disable: async () => log.push('open') },
  }
  const error = await runWithSchemaSpeculation({
    pipeline: { scan: {}, operators: [] },
    table: { inputNames: ['in'], uncompressedBytes: specs.length * SPLIT_BYTES, scanFirst },
    scan,
    sizes: { splitBytes: SPLIT_BYTES },
    executor: { concurrency: 1, submitTask: (...task) => createLazyTask(runTask(...task)) },
    sink,
    rejects: new RejectsFile({}, { spillManager: new SpillManager() }).createList(),
    context: { signal: new AbortController().signal },
  }).then(
    () => undefined,
    ({ message }) => message,
  )
  return { log: log.join(', '), error }
}

const failUnder = (...types) => ({
  type: 'int',
  getResult: (type) => types.includes(type) && { deferredError: { code: 'data', reason: 'overflow', segmentIndex: 0 } },
})

test('a correct speculation takes one pass', async () => {
  expect(await run(['int', 'int'])).toEqual({ log: 'begin int, write 0, write 1' })
})

test('after a late change the rest is only inferred, and a second pass writes under the final schema', async () => {
  const { log } = await run(['int', 'float', 'string'])
  expect(log).toBe('begin int, write 0, infer 2, begin string, write 0, write 1, write 2')
})

test('an early change restarts at once', async () => {
  const { log } = await run(['float', ...Array(11).fill('int')])
  expect(log).toMatch(/^begin int, begin float(, write \d+){12}$/)
})

test('--scan-first infers from every split before the sink begins', async () => {
  const { log } = await run(['int', 'float'], { scanFirst: true })
  expect(log).toBe('infer 0, infer 1, begin float, write 0, write 1')
})

test('a deferred error disappears with the schema that caused it', async () => {
  const log = 'begin int, write 0, infer 1, begin float, write 0, write 1'
  expect(await run([failUnder('int'), 'float'])).toEqual({ log })
})

test.each([
  ['the schema does not change', [failUnder('int'), 'int']],
  ['it recurs under the final schema', [failUnder('int', 'float'), 'float']],
])('a deferred error fails the job if %s', async (_, splits) => {
  expect((await run(splits)).error).toBe('in: overflow')
})

test('a stream continues through a compatible change, and retries only that split', async () => {
  const log = 'begin int, write 0, write 1, flush, begin float, write 2, flush'
  expect(await run(['int', 'int', 'float'], { isStreaming: true })).toEqual({ log })
})

test('a stream fails on a change that would alter its emitted rows', async () => {
  const { error } = await run(['int', 'int', 'string'], { isStreaming: true })
  expect(error).toMatch(/changes v from int64 to string after 2 rows were emitted; set --type or --scan-first/)
})

test('a wrong layout restarts the pass with the hint', async () => {
  const getResult = (_, log) => !log.includes('hint quotes') && { wrongLayout: { inputIndex: 0, hint: 'quotes' } }
  const { log } = await run([{ type: 'int', getResult }])
  expect(log).toBe('begin int, write 0, hint quotes, begin int, write 0')
})
