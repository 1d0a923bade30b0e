import { expect, test } from 'vitest'
import { deserializeBatches, serializeBatch } from '../../src/columnar/batch-serializer.js'
import { ColumnBuilder } from '../../src/columnar/builder.js'
import { ByteSink } from '../../src/columnar/byte-sink.js'
import { createField, FLOAT64, JSON_TYPE, STRING } from '../../src/columnar/types.js'

test.each([STRING, JSON_TYPE])('the raw text of kind $kind keeps its kind and text through serialization', (type) => {
  const [values, rawText] = [new ColumnBuilder(FLOAT64), new ColumnBuilder(type)]
  values.appendFloat(19.9)
  rawText.appendString('19.90')
  const sink = new ByteSink()
  serializeBatch({ length: 1, columns: [Object.assign(values.finish(), { rawText: rawText.finish() })] }, sink)
  const [{ columns }] = deserializeBatches(sink.getWrittenBytes(), [createField('price', FLOAT64)])
  expect([columns[0].floats[0], columns[0].rawText.type, columns[0].rawText.getString(0)]).toEqual([
    19.9,
    type,
    '19.90',
  ])
})
