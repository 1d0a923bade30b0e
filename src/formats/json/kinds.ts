import { ValueKind } from '../../kernels/assembly/json/layout.js'

/** Sets of `ValueKind`, with a bit for each. */
export const Kinds = {
  ForbiddenNull: 1 << ValueKind.ForbiddenNull,
  Bool: 1 << ValueKind.Bool,
  FiniteNumber: 1 << ValueKind.Number,
  Number: (1 << ValueKind.Number) | (1 << ValueKind.NonFinite),
  ValidString: 1 << ValueKind.String,
  LoneSurrogate: 1 << ValueKind.LoneSurrogate,
  String: (1 << ValueKind.String) | (1 << ValueKind.LoneSurrogate),
  Date: 1 << ValueKind.Date,
  Binary: 1 << ValueKind.Binary,
  Array: 1 << ValueKind.Array,
  Object: 1 << ValueKind.Object,
  TextMap: 1 << ValueKind.Map,
  NumberMap: 1 << ValueKind.NumberMap,
  Map: (1 << ValueKind.Map) | (1 << ValueKind.NumberMap),
  /** Every kind but the nulls. */
  Value: (2 << ValueKind.NumberMap) - (1 << ValueKind.Bool),
} as const

export const CONTAINER_KINDS = Kinds.Array | Kinds.Object | Kinds.Map
/** The kinds whose grouped range excludes their quotes. */
export const QUOTED_KINDS = Kinds.String | Kinds.Date | Kinds.Binary
