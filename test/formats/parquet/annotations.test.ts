import { parquetMetadata, parquetReadObjects } from 'hyparquet'
import { describe, expect, test } from 'vitest'
import { Encoding, Physical, Repetition } from '../../../src/formats/parquet/metadata.js'
import { marquetry } from '../../support/library.js'
import { createSinglePageFile, encodeInt32s } from './craft.js'

const { encode, query, schema } = marquetry
const toArrayBuffer = (bytes) => new Uint8Array(bytes).buffer
const getElements = (bytes) => parquetMetadata(toArrayBuffer(bytes)).schema.filter(({ type }) => type !== undefined)
const createColumn = (element) => [{ name: 'a', repetition: Repetition.Required, ...element }]

async function writeParquet(rows, options) {
  let notes
  const bytes = await encode(rows, { to: 'parquet', ...options, onReport: (report) => (notes = report.notes) })
  return { bytes, notes }
}

describe('--compat spark', () => {
  const type = { ms: 'time(ms)', 'times[]': 'time(ns)', at: 'timestamp(ns,utc)', id: 'uuid' }
  const row = {
    ms: '00:00:01.002',
    times: ['00:00:00.000000003', null],
    at: '1970-01-01T00:00:04.000000005Z',
    id: '00010203-0405-0607-0809-0a0b0c0d0e0f',
  }

  test('stores plain integers and bytes, which are read back with their types', async () => {
    const { bytes, notes } = await writeParquet([row], { type, compat: 'spark' })
    expect(notes).toEqual([])
    expect(getElements(bytes).filter((element) => element.logical_type ?? element.converted_type)).toEqual([])
    const [stored] = await parquetReadObjects({ file: toArrayBuffer(bytes), columns: ['ms', 'times', 'at'] })
    expect(stored).toEqual({ ms: 1002n, times: [3n, null], at: 4_000_000_005n })
    expect(await query(bytes, { where: "ms > '00:00:01'" }).toArray()).toEqual([row])
    const { bytes: annotated } = await writeParquet(bytes)
    expect(await schema(annotated)).toMatchObject({ fields: (await schema(bytes)).fields })
    expect((await schema(annotated)).metadata).toEqual({})
  })

  test('is named by a warning when Spark could not read the file', async () => {
    expect((await writeParquet([row], { type })).notes).toEqual([expect.stringMatching(/column ms; --compat spark/)])
  })

  test('rejects a decimal that Spark lacks', async () => {
    const options = { type: { a: 'decimal(40,0)' }, compat: 'spark' }
    await expect(writeParquet([{ a: 1 }], options)).rejects.toMatchObject({ code: 'unsupported', column: 'a' })
  })
})

test('local times and timestamps have a ConvertedType too', async () => {
  const type = { a: 'timestamp(ms,local)', b: 'timestamp(us,local)', c: 'time(us)' }
  const { bytes } = await writeParquet([{ a: null, b: null, c: null }], { type })
  expect(getElements(bytes).map((element) => element.converted_type)).toEqual([
    'TIMESTAMP_MILLIS',
    'TIMESTAMP_MICROS',
    'TIME_MICROS',
  ])
  expect((await schema(bytes)).fields[0].type.utc).toBe(false)
})

test.each([
  ['unknown', { logicalType: {} }],
  ['unknown', { convertedType: 99 }],
  ['uuid', { logicalType: { uuid: {} } }],
  ['time', { logicalType: { time: { isAdjustedToUtc: false, unit: {} } } }],
])('an annotation that is dropped gets a warning that calls it %s', async (name, annotation) => {
  const bytes = createSinglePageFile({
    schema: createColumn({ type: Physical.Int32, ...annotation }),
    body: encodeInt32s(7),
    rows: 1,
  })
  const cursor = query(bytes)
  expect(await cursor.toArray()).toEqual([{ a: 7 }])
  expect(cursor.report.notes).toEqual([
    expect.stringContaining(`column a keeps its bytes, but not its ${name} annotation`),
  ])
})

describe('12-byte timestamps', () => {
  const NANOS_OF_YEAR_9999 = 253_402_300_799n * 10n ** 9n

  function readTicks(unit, ...ticks) {
    const logicalType = { timestamp: { isAdjustedToUtc: true, unit: { [unit]: {} } } }
    const element = { type: Physical.FixedLenByteArray, typeLength: 12, logicalType }
    const values = ticks.map((value) =>
      Buffer.from(BigInt.asUintN(96, value).toString(16).padStart(24, '0'), 'hex').reverse(),
    )
    return query(
      createSinglePageFile({ schema: createColumn(element), body: Buffer.concat(values), rows: ticks.length }),
    ).toArray()
  }

  test('are read in their unit', async () => {
    expect(await readTicks('ms', -1000n)).toEqual([{ a: new Date(-1000) }])
    expect(await readTicks('ns', 1n)).toEqual([{ a: '1970-01-01T00:00:00.000000001Z' }])
  })

  test('are read as microseconds if nanoseconds overflow, and rejected if that is not exact', async () => {
    expect(await readTicks('ns', NANOS_OF_YEAR_9999 + 1000n)).toEqual([{ a: '9999-12-31T23:59:59.000001Z' }])
    await expect(readTicks('ns', NANOS_OF_YEAR_9999, 1n)).rejects.toMatchObject({ code: 'unsupported', column: 'a' })
  })
})

test('the ALP encoding is rejected by name', async () => {
  const bytes = createSinglePageFile({
    schema: createColumn({ type: Physical.Float }),
    body: encodeInt32s(0, 0),
    rows: 1,
    data: { encoding: Encoding.Alp },
  })
  await expect(query(bytes).toArray()).rejects.toMatchObject({
    code: 'unsupported',
    reason: expect.stringContaining('ALP'),
  })
})
