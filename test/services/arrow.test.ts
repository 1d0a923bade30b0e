import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { formatJsonRows } from '../columnar/build-column.js'
import { everyType } from '../formats/arrow/every-type.js'
import { readArrow } from '../formats/arrow/read.js'
import { write } from '../formats/text/write.js'
import { createTestDirectory, ROOT } from '../support/test-directory.js'

function runPyarrow(directory, script) {
  const code = `import pyarrow as pa, decimal, uuid
def save(table, name, codec=None):
  with pa.ipc.new_file(name, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as w: w.write_table(table, 2)
${script}`
  return execFileSync(join(ROOT, '../shared/acceptance/python'), ['-c', code], { cwd: directory, encoding: 'utf8' })
}

const LONG = 'longer than twelve bytes'
const FOREIGN = [
  [`pa.array(['a', None, '${LONG}'], pa.string_view())`, ['"a"', 'null', `"${LONG}"`]],
  [`pa.array([b'a', None, b''], pa.binary_view())`, ['"YQ=="', 'null', '""']],
  ['pa.ListViewArray.from_arrays([2, 0, 0], [1, 0, 3], [1, 2, 3])', ['[3]', '[]', '[1,2,3]']],
  ['pa.array([[1], None, []], pa.large_list_view(pa.int8()))', ['[1]', 'null', '[]']],
  [`pa.DictionaryArray.from_arrays([1, None, 0], ['x', None])`, ['null', 'null', '"x"']],
  [
    `pa.array([['a'], None, ['b', 'a']], pa.list_(pa.dictionary(pa.uint8(), pa.string())))`,
    ['["a"]', 'null', '["b","a"]'],
  ],
  [`pa.RunEndEncodedArray.from_arrays([2, 3], ['r', None])`, ['"r"', '"r"', 'null']],
  [`pa.array([decimal.Decimal('1E+3'), None, 0], pa.decimal128(3, -2))`, ['1000', 'null', '0']],
  [`pa.array([decimal.Decimal('-1.5'), None, 0], pa.decimal32(5, 1))`, ['-1.5', 'null', '0.0']],
  [
    'pa.array([(1, 2, -3), None, None], pa.month_day_nano_interval())',
    ['{"months":1,"days":2,"nanoseconds":-3}', 'null', 'null'],
  ],
  [`pa.array(['[1]', None, '2'], pa.json_(pa.large_string()))`, ['[1]', 'null', '2']],
  [
    'pa.array([None, None, uuid.UUID(int=1).bytes], pa.uuid())',
    ['null', 'null', '"00000000-0000-0000-0000-000000000001"'],
  ],
  [
    `pa.UnionArray.from_dense(pa.array([1, 0, 1], pa.int8()), pa.array([0, 0, 1], pa.int32()), [pa.array([5]), pa.array(['a', 'b'])], ['n', 's'])`,
    ['{"n":null,"s":"a"}', '{"n":5,"s":null}', '{"n":null,"s":"b"}'],
  ],
  [
    `pa.UnionArray.from_sparse(pa.array([9, 4, 9], pa.int8()), [pa.array([1, 2, 3]), pa.array(['a', 'b', 'c'])], ['n', 's'], [4, 9])`,
    ['{"n":null,"s":"a"}', '{"n":2,"s":null}', '{"n":null,"s":"c"}'],
  ],
]

test('every layout that pyarrow writes is read, uncompressed, compressed and in the old stream form', async () => {
  const { directory, path } = createTestDirectory()
  runPyarrow(
    directory,
    `t = pa.table({${FOREIGN.map(([array], i) => `'c${i}': ${array}`).join()}})
for codec in [None, 'lz4', 'zstd']: save(t, codec or 'uncompressed', codec)
with pa.ipc.new_stream('legacy', t.schema, options=pa.ipc.IpcWriteOptions(use_legacy_format=True)) as w: w.write(t)`,
  )
  for (const name of ['uncompressed', 'lz4', 'zstd', 'legacy']) {
    expect(Object.values((await readArrow(readFileSync(path(name)))).columns)).toEqual(FOREIGN.map(([, rows]) => rows))
  }
})

test('a stream may extend and replace its dictionaries', async () => {
  const { directory, path } = createTestDirectory()
  runPyarrow(
    directory,
    `batches = [pa.record_batch({'d': pa.DictionaryArray.from_arrays([len(d) - 1], list(d))}) for d in ['a', 'ab', 'z', 'zy']]
with pa.ipc.new_stream('s', batches[0].schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as w:
  for batch in batches: w.write(batch)`,
  )
  expect((await readArrow(readFileSync(path('s')))).columns.d).toEqual(['"a"', '"b"', '"z"', '"y"'])
})

test.each([
  ['open_file', { name: 'a.arrow' }],
  ['open_file', { compression: { codec: 'zstd' } }],
  ['open_stream', { name: 'a.arrows' }],
])('pyarrow validates what is written, and writes it back the same (%s, %j)', async (open, plan) => {
  const files = createTestDirectory()
  files.write('ours', (await write('arrow', everyType, plan)).bytes)
  const output = runPyarrow(
    files.directory,
    `t = pa.ipc.${open}('ours').read_all()
t.validate(full=True)
print(t['json'].type, t['uuid'].type, t['decimal(9,2)'][0], t['time(ms)'][2], t['date'][0])
save(t, 'theirs')`,
  )
  expect(output).toBe('extension<arrow.json> extension<arrow.uuid> -1.50 23:59:59.999000 1969-12-31\n')
  const { columns } = await readArrow(readFileSync(files.path('theirs')))
  expect(Object.values(columns)).toEqual(everyType.batch.columns.map(formatJsonRows))
})
