import { ColumnBuilder } from './builder.js'
import type { FailRow } from './cast-leaf.js'
import { Column } from './column.js'
import { formatColumn } from './formatting/format.js'
import { createField, createMapType, type DataType, type Field, getChildFields, quoteName, STRING } from './types.js'

/** A map from the struct's names to `values`, its children under one type. A null field is an absent key. */
export function convertStructToMap(struct: Column, values: Column[], valueType: DataType): Column {
  const names = getChildFields(struct.type).map(({ name }) => Buffer.from(name))
  const builder = new ColumnBuilder(createMapType(STRING, valueType))
  const [keys, items] = builder.children
  for (let row = 0; row < struct.length; row++) {
    if (struct.isNull(row)) {
      builder.appendNulls()
      continue
    }
    for (let i = 0; i < values.length; i++) {
      if (values[i].isNull(row)) continue
      keys.appendBytes(names[i])
      items.appendRange(values[i], row, row + 1)
    }
    builder.endList()
  }
  return builder.finish()
}

/** A struct with the names of `fields`, each of the map's value type. */
export function convertMapToStruct(map: Column, fields: Field[], fail: FailRow): Column {
  const [keys, values] = map.children
  const names = keys.type.kind === 'string' ? keys : formatColumn(keys)
  const builders = new Map(fields.map(({ name }) => [name, new ColumnBuilder(values.type)]))
  for (let row = 0; row < map.length; row++) {
    for (let item = map.offsets[row]; item < map.offsets[row + 1]; item++) {
      if (values.isNull(item)) continue
      const name = names.getString(item)
      const builder = builders.get(name)
      if (builder === undefined) fail(row, () => `the key ${quoteName(name)} has a value, but the type lacks it`)
      else if (builder.length > row) fail(row, () => `the key ${quoteName(name)} is repeated`)
      else {
        builder.padTo(row)
        builder.appendRange(values, item, item + 1)
      }
    }
  }
  const struct = new Column(
    { kind: 'struct', fields: fields.map(({ name }) => createField(name, values.type)) },
    map.length,
  )
  struct.valid = map.valid
  struct.children = [...builders.values()].map((builder) => {
    builder.padTo(map.length)
    return builder.finish()
  })
  return struct
}
