import { MarquetryError } from './error.js'

/**
 * Converts between an internal type and its stored JSON form. Stored keys and bit values are literals in the
 * serializer's definition, so renaming or renumbering the internal type does not change them.
 */
export interface Serializer<T> {
  serialize(value: T): unknown
  deserialize(json: unknown): T
}

/** A JSON scalar, or an array of scalars, that is stored unchanged. */
type Scalar = string | number | boolean | readonly (string | number)[]

/** The stored key of every property of `T`, with a serializer unless the value is a scalar. */
type PropertyTable<T> = {
  [K in keyof T]-?:
    | [storedKey: string, serializer: Serializer<Exclude<T[K], undefined>>]
    | (Exclude<T[K], undefined> extends Scalar ? string : never)
}

type JsonObject = Record<string, unknown>

/** Undefined properties are omitted, in both directions. Unknown stored keys are ignored. */
export function createObjectSerializer<T extends object>(table: NoInfer<PropertyTable<T>>): Serializer<T> {
  const properties = Object.entries(table as Record<string, string | [string, Serializer<unknown>]>).map(
    ([key, entry]) =>
      typeof entry === 'string' ? { key, storedKey: entry } : { key, storedKey: entry[0], serializer: entry[1] },
  )
  return {
    serialize(object) {
      const json: JsonObject = {}
      for (const { key, storedKey, serializer } of properties) {
        const value = (object as JsonObject)[key]
        if (value !== undefined) json[storedKey] = serializer ? serializer.serialize(value) : value
      }
      return json
    },
    deserialize(json) {
      const object: JsonObject = {}
      for (const { key, storedKey, serializer } of properties) {
        const value = (json as JsonObject)[storedKey]
        if (value !== undefined) object[key] = serializer ? serializer.deserialize(value) : value
      }
      return object as T
    },
  }
}

export function createArraySerializer<T>(element: Serializer<T>): {
  serialize(values: readonly T[]): unknown[]
  deserialize(json: unknown): T[]
} {
  return {
    serialize: (values) => values.map((value) => element.serialize(value)),
    deserialize: (json) => (json as unknown[]).map((value) => element.deserialize(value)),
  }
}

export function createNullableSerializer<T>(serializer: Serializer<T>): Serializer<T | null> {
  return {
    serialize: (value) => (value === null ? null : serializer.serialize(value)),
    deserialize: (json) => (json === null ? null : serializer.deserialize(json)),
  }
}

/** Defers to a serializer that is defined later, for recursive types. */
export function createLazySerializer<T>(getSerializer: () => Serializer<T>): Serializer<T> {
  return {
    serialize: (value) => getSerializer().serialize(value),
    deserialize: (json) => getSerializer().deserialize(json),
  }
}

/** Each pair of masks has the same number of contiguous bits. A bit outside every mask is an error. */
export function createBitSetSerializer(masks: readonly [mask: number, storedMask: number][]): Serializer<number> {
  function translateBits(bits: number, source: 0 | 1): number {
    let translated = 0
    let unmapped = bits
    for (const pair of masks) {
      const [from, to] = [pair[source], pair[1 - source]]
      translated |= ((bits & from) / (from & -from)) * (to & -to)
      unmapped &= ~from
    }
    if (unmapped === 0) return translated
    throw new MarquetryError('unsupported', `the flags 0x${unmapped.toString(16)} are not defined in the stored format`)
  }
  return { serialize: (bits) => translateBits(bits, 0), deserialize: (json) => translateBits(json as number, 1) }
}
