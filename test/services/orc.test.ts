import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { runPython } from '../support/python.js'
import { createTestDirectory } from '../support/test-directory.js'

const TABLE = `import pyarrow as pa, pyarrow.orc as orc, decimal, random
random.seed(1)
def column(make, type): return pa.array([None if random.random() < 0.1 else make(i) for i in range(30000)], type)
table = pa.table({
  'id': column(lambda i: i, pa.int64()),
  'any': column(lambda i: random.getrandbits(64) - 2**63, pa.int64()),
  'skewed': column(lambda i: int(2 ** (40 * random.random() ** 30)) - 9, pa.int64()),
  'kind': column(lambda i: f'雪{random.randrange(40)}', pa.string()),
  'price': column(lambda i: decimal.Decimal(random.randrange(-10**25, 10**25)).scaleb(-4), pa.decimal128(30, 4)),
  'at': column(lambda i: random.getrandbits(62) - 2**61, pa.timestamp('ns', 'UTC')),
  'flags': column(lambda i: [random.random() < 0.5] * (i % 3), pa.list_(pa.bool_())),
})
`

test.each([
  ['none', 'uncompressed', '0.11'],
  ['snappy', 'snappy', '0.12'],
  ['zstd', 'zstd', '0.12'],
  ['gzip', 'zlib', '0.12'],
])("pyarrow's file comes back to it under codec %s, at most a twentieth larger", (codec, theirs, version) => {
  const { directory, path, run } = createTestDirectory()
  const options = `compression='${theirs}', file_version='${version}', dictionary_key_size_threshold=0.5`
  runPython(directory, `${TABLE}orc.write_table(table, 'in.orc', ${options})`)
  expect(run(['convert', 'in.orc', 'out.orc', '--compression', codec])).toMatchObject({ status: 0 })
  expect(runPython(directory, `${TABLE}print(orc.read_table('out.orc').equals(table))`)).toBe('True')
  expect(statSync(path('out.orc')).size).toBeLessThan(statSync(path('in.orc')).size * 1.05)
})
