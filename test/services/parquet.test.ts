import { expect, test } from 'vitest'
import { runPython } from '../support/python.js'
import { createTestDirectory } from '../support/test-directory.js'

const TABLE = `import pyarrow as pa, pyarrow.parquet as pq, polars as pl, decimal, random
random.seed(1)
def maybe(value): return None if random.random() < 0.1 else value
def same(a, b): return a.schema == b.schema and a.to_arrow().equals(b.to_arrow())
def column(make, type): return pa.array([maybe(make(i)) for i in range(40000)], type)
table = pa.table({
  'id': column(lambda i: i, pa.int32()),
  'any': column(lambda i: random.getrandbits(64) - 2**63, pa.int64()),
  'unsigned': column(lambda i: random.getrandbits(64), pa.uint64()),
  'tiny': column(lambda i: i % 256 - 128, pa.int8()),
  'ratio': column(lambda i: random.random(), pa.float32()),
  'kind': column(lambda i: f'雪{random.randrange(40)}', pa.string()),
  'turning': column(lambda i: 'same' if i < 20000 else f'{i:0100}', pa.string()),
  'raw': column(lambda i: random.randbytes(i % 5), pa.binary()),
  'price': column(lambda i: decimal.Decimal(random.randrange(-10**25, 10**25)).scaleb(-4), pa.decimal128(30, 4)),
  'cents': column(lambda i: decimal.Decimal(i - 9000).scaleb(-2), pa.decimal128(7, 2)),
  'day': column(lambda i: i - 20000, pa.date32()),
  'clock': column(lambda i: i * 1000003, pa.time64('ns')),
  'at': column(lambda i: random.getrandbits(62) - 2**61, pa.timestamp('ns')),
  'flag': column(lambda i: i % 3 == 0, pa.bool_()),
  'nothing': column(lambda i: None, pa.float64()),
  'items': column(lambda i: [maybe({'n': maybe(j), 'tags': maybe(['a'] * j)}) for j in range(i % 4)],
    pa.list_(pa.struct([('n', pa.int64()), ('tags', pa.list_(pa.string()))]))),
})
`
const DELTAS = `{'id': 'DELTA_BINARY_PACKED', 'any': 'DELTA_BINARY_PACKED', 'ratio': 'BYTE_STREAM_SPLIT',
  'price': 'BYTE_STREAM_SPLIT', 'cents': 'DELTA_BYTE_ARRAY', 'turning': 'DELTA_BYTE_ARRAY', 'raw': 'DELTA_LENGTH_BYTE_ARRAY'}`

test.each([
  ['its defaults', 'snappy', ''],
  ['small pages', 'zstd', "data_page_size=500, row_group_size=17000, compression='brotli', write_page_checksum=True"],
  [
    'version 2 pages',
    'gzip',
    `data_page_version='2.0', compression='lz4', use_dictionary=False, column_encoding=${DELTAS}`,
  ],
  ['INT96', 'none', 'use_deprecated_int96_timestamps=True, store_decimal_as_integer=True, store_schema=False'],
])("pyarrow's file with %s comes back to it and to Polars under codec %s", (_, codec, options) => {
  const { directory, run } = createTestDirectory()
  runPython(directory, `${TABLE}pq.write_table(table, 'in.parquet', ${options})`)
  expect(run(['convert', 'in.parquet', 'out.parquet', '--compression', codec])).toMatchObject({ status: 0 })
  const checks = `print(pq.read_table('out.parquet', page_checksum_verification=True).equals(table),
    same(pl.read_parquet('out.parquet'), pl.from_arrow(table)))`
  expect(runPython(directory, TABLE + checks)).toBe('True True')
})

test("Polars' file comes back to it, and its filters find the same rows in ours", () => {
  const { directory, run } = createTestDirectory()
  runPython(directory, `${TABLE}pl.from_arrow(table).write_parquet('in.parquet', data_page_size=3000)`)
  expect(run(['convert', 'in.parquet', 'out.parquet'])).toMatchObject({ status: 0 })
  const checks = `c = pl.col
tests = [pl.lit(True), c('unsigned') > 2**63, c('turning') == f'{39999:0100}', c('cents') < -89, c('nothing').is_null()]
print(*[same(pl.scan_parquet('out.parquet').filter(t).collect(), pl.from_arrow(table).filter(t)) for t in tests])`
  expect(runPython(directory, TABLE + checks)).toBe('True True True True True')
})

test("types that only Arrow's metadata describes come back to pyarrow", () => {
  const { directory, run } = createTestDirectory()
  const table = `import pyarrow as pa, pyarrow.parquet as pq
table = pa.table({
  'zoned': pa.array([1, None], pa.timestamp('us', 'Europe/Oslo')),
  'span': pa.array([5, None], pa.duration('ms')),
  'category': pa.array(['a', None]).dictionary_encode(),
  'pair': pa.array([[1, 2], [3, 4]], pa.list_(pa.int16(), 2)),
  'map': pa.array([[(1, 'a')], None], pa.map_(pa.int32(), pa.string())),
  'null': pa.nulls(2),
}, metadata={'owner': '雪'})
`
  runPython(directory, `${table}pq.write_table(table, 'in.parquet')`)
  expect(run(['convert', 'in.parquet', 'out.parquet'])).toMatchObject({ status: 0 })
  const checks = `out = pq.read_table('out.parquet')
print(out.drop(['null']).equals(table.drop(['null'])), out['null'].null_count, out.schema.metadata[b'owner'].decode())`
  expect(runPython(directory, table + checks)).toBe('True 2 雪')
})
