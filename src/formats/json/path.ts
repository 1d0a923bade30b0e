import type { ColumnBuilder } from '../../columnar/builder.js'
import { NodeField, NodeFlag, NodeRole } from '../../kernels/assembly/json/layout.js'
import { PathStatistics } from './statistics.js'

export const INFERRED_FLAGS = NodeFlag.Inferred | NodeFlag.ShredsObjects | NodeFlag.ShredsArrays
const DECLARED_FLAGS: Record<string, NodeFlag | undefined> = {
  struct: NodeFlag.ShredsObjects,
  list: NodeFlag.ShredsArrays,
  map: NodeFlag.ShredsEntries,
}

/** One path in the records: its node in linear memory, what the plan says of it, and its type statistics. */
export class Path {
  readonly members: Path[] = []
  items: Path | null = null
  keys: Path | null = null
  values: Path | null = null
  offsets: Path | null = null

  /** Null where the plan has no column. */
  builder: ColumnBuilder | null = null
  /** Takes the source text of a column that is read by type and also copied. */
  sourceText: ColumnBuilder | null = null
  /** The `--null` spellings that apply. */
  nullMarkers: readonly string[] = []
  isDeclared = false
  isRequired = false
  isUnion = false
  /** The column holds only its non-null values, as `Batch.presentRows` describes. */
  isSparse = false
  /** Values are copied as text without being observed. */
  isVerbatim = false
  /** The plan has it as json only because every value so far was `{}`. */
  expectsEmptyObjects = false
  /** It is outside the projection. */
  isSkipped = false
  /** A given schema lacks it, so a value here makes a bad record. */
  isForbidden = false

  readonly statistics = new PathStatistics()
  /** The number of containers around its values. */
  readonly depth: number

  /** `node` is indexed by `NodeField`. `name` is `[]` for a list's items or a map's values. */
  constructor(
    readonly node: Uint32Array,
    readonly name: string,
    readonly parent: Path | null,
  ) {
    this.depth = parent === null ? 0 : parent.depth + 1
    const role: NodeRole = node[NodeField.Role]
    if (parent === null) return
    if (role === NodeRole.Member) parent.members.push(this)
    else if (role === NodeRole.Items) parent.items = this
    else if (role === NodeRole.Keys) parent.keys = this
    else if (role === NodeRole.Values) parent.values = this
    else parent.offsets = this
  }

  get address(): number {
    return this.node.byteOffset
  }

  /** The number of values in the batch, nulls included. */
  get entryCount(): number {
    return this.node[NodeField.EntryCount]
  }

  /** The path as messages and options write it. */
  getLabel(): string {
    const { parent, name } = this
    if (parent === null || parent.parent === null) return name
    return name === '[]' ? `${parent.getLabel()}[]` : `${parent.getLabel()}.${name}`
  }

  /** The `NodeFlag` bits under which the kernels must read its values. */
  getFlags(): number {
    if (this.isSkipped) return NodeFlag.Skipped
    const nullFlag = this.nullMarkers.length > 0 ? NodeFlag.HasNullMarkers : 0
    return this.getContainerFlags() | nullFlag | (this.isRequired ? NodeFlag.Required : 0)
  }

  private getContainerFlags(): number {
    const kind = this.builder?.type.kind ?? ''
    if (this.isForbidden || this.isVerbatim || this.isUnion) return 0
    if (this.isDeclared) return DECLARED_FLAGS[kind] ?? 0
    if (kind === 'json') return this.expectsEmptyObjects ? NodeFlag.Inferred | NodeFlag.ShredsObjects : 0
    return kind === 'map' ? INFERRED_FLAGS | NodeFlag.ShredsEntries : INFERRED_FLAGS
  }
}
