import { ColumnBuilder } from '../../columnar/builder.js'
import { createColumnMatcher } from '../../columnar/column-matcher.js'
import { type Field, hasDeclared, isLeaf, JSON_TYPE } from '../../columnar/types.js'
import { createColumnLimitError } from '../../inference/infer-schema.js'
import { MAX_COLUMNS } from '../../job/limits.js'
import { NodeField, NodeFlag, NodeRole } from '../../kernels/assembly/json/layout.js'
import type { MemoryPool } from '../../kernels/memory-pool.js'
import type { ReadPlan } from '../reader.js'
import type { NodeTable } from './node-table.js'
import { Path } from './path.js'
import { resetStatistics } from './statistics.js'

/** More than there may be columns, since the keys of nested maps are paths until there are enough to tell. */
const MAX_UNPLANNED_PATHS = 5 * MAX_COLUMNS
/** Paths that the plan lacks are removed between batches once there are this many. */
const MAX_RETAINED_PATHS = 10_000
/** Up to this many columns, a slot for every row costs less than listing the rows that have a value. */
const MAX_DENSE_COLUMNS = 100

/** The paths of a plan with their builders, and those that the input adds. */
export class PathTree {
  root!: Path
  columns: Path[] = []
  readonly isSparse: boolean
  hasUnions = false
  /** Set when a new node was read under other flags than its path needs. The batch must then be shredded again. */
  hasChangedFlags = false
  private readonly builders: ColumnBuilder[]
  private readonly sourceTexts = new Map<string, ColumnBuilder>()
  private readonly isProjected: (name: string) => boolean
  private readonly nullOptions: readonly string[]
  private readonly pathsByAddress = new Map<number, Path>()
  private lastPath!: Path
  private plannedPathCount = Number.POSITIVE_INFINITY

  constructor(
    private readonly plan: ReadPlan,
    private readonly pool: MemoryPool,
    private readonly nodes: NodeTable,
  ) {
    this.builders = plan.fields.map(({ type }) => new ColumnBuilder(type, pool))
    this.isProjected = createColumnMatcher(plan.projection, plan.ignoreCase)
    this.nullOptions = plan.job.null ?? []
    this.isSparse = plan.sparse === true && plan.fields.length > MAX_DENSE_COLUMNS
    this.rebuild()
  }

  /** Resets the statistics, unless `isContinuation` is set. */
  beginBatch(isContinuation: boolean): void {
    if (this.pathsByAddress.size - this.plannedPathCount > MAX_RETAINED_PATHS) this.rebuild()
    else if (!isContinuation) resetStatistics(this.root)
  }

  getPath(address: number): Path {
    return this.pathsByAddress.get(address) as Path
  }

  /** Creates a path for each node that the kernels have added. */
  addNewPaths(): void {
    while (this.lastPath.node[NodeField.NextNode] !== 0) {
      const node = this.nodes.getNode(this.lastPath.node[NodeField.NextNode])
      const parent = this.getPath(node[NodeField.Parent])
      const role: NodeRole = node[NodeField.Role]
      const path = this.register(new Path(node, role === NodeRole.Member ? this.nodes.getKey(node) : '[]', parent))
      if (role !== NodeRole.Keys && role !== NodeRole.Offsets) this.configure(path, parent, role)
      const unplannedCount = this.pathsByAddress.size - this.plannedPathCount
      if (parent.members.length > MAX_COLUMNS || unplannedCount > MAX_UNPLANNED_PATHS) throw createColumnLimitError()
    }
  }

  private register(path: Path): Path {
    this.pathsByAddress.set(path.address, path)
    this.lastPath = path
    return path
  }

  private rebuild(): void {
    const { plan, nullOptions } = this
    this.pathsByAddress.clear()
    this.plannedPathCount = Number.POSITIVE_INFINITY
    const root = this.register(new Path(this.nodes.reset(), '', null))
    this.root = root
    root.nullMarkers = nullOptions
    if (nullOptions.length > 0) root.node[NodeField.NullMarkers] = this.nodes.addMarkers(nullOptions)
    // Otherwise how a new column is read depends on its name, so the kernels skip it until `configure` has decided.
    if (plan.projection === null && plan.verbatim === null && !plan.closed) root.node[NodeField.Flags] = root.getFlags()
    this.columns = this.bindMembers(root, plan.fields, this.builders)
    this.plannedPathCount = this.pathsByAddress.size
  }

  /** Decides how a path is read while the plan has no column for it. */
  private configure(path: Path, parent: Path, role: NodeRole): void {
    const { node } = path
    path.isSkipped = path.depth === 1 && !this.isProjected(path.name)
    path.isForbidden = role === NodeRole.Member && !path.isSkipped && (this.plan.closed || parent.isDeclared)
    path.isVerbatim = path.depth === 1 && this.plan.verbatim?.typed.includes(path.name) === false && this.canCopy(path)
    const ownMarkers = this.findOwnNullMarkers(path)
    let markersAddress = parent.node[NodeField.NullMarkers]
    path.nullMarkers = parent.nullMarkers
    if (ownMarkers.length > 0) {
      path.nullMarkers = [...parent.nullMarkers, ...ownMarkers]
      markersAddress = this.nodes.addMarkers(path.nullMarkers)
    }
    const flags = path.getFlags()
    const hasOtherMarkers = flags !== NodeFlag.Skipped && node[NodeField.NullMarkers] !== markersAddress
    this.hasChangedFlags ||= node[NodeField.Flags] !== flags || hasOtherMarkers
    node[NodeField.Flags] = flags
    node[NodeField.NullMarkers] = markersAddress
  }

  private findOwnNullMarkers(path: Path): readonly string[] {
    if (this.nullOptions.length === 0) return this.nullOptions
    const prefix = `${path.getLabel()}=`
    return this.nullOptions.filter((option) => option.startsWith(prefix)).map((option) => option.slice(prefix.length))
  }

  /** A copy cannot tell one nested key from another, as `--null a.b=NA` needs. */
  private canCopy({ name }: Path): boolean {
    return !this.nullOptions.some((option) => option.startsWith(`${name}.`) || option.startsWith(`${name}[`))
  }

  private ensureChild(parent: Path, child: string | NodeRole): Path {
    const address = this.nodes.ensureChild(parent.address, child)
    this.addNewPaths()
    return this.getPath(address)
  }

  private bindMembers(parent: Path, fields: readonly Field[], builders: readonly ColumnBuilder[]): Path[] {
    return fields.map((field, index) => {
      const member = this.ensureChild(parent, field.name)
      this.bind(member, field, builders[index])
      parent.node[NodeField.ValuesPerSlot] += member.node[NodeField.ValuesPerSlot]
      return member
    })
  }

  private bind(path: Path, field: Field, builder: ColumnBuilder): void {
    const { type } = field
    path.builder = builder
    path.isForbidden = false
    path.isDeclared = field.declared === true || path.parent?.isDeclared === true
    path.isRequired = !field.nullable && !path.isSkipped
    path.isUnion = field.union === true && type.kind === 'struct'
    path.expectsEmptyObjects = type.kind === 'json' && field.unknown === true && !path.isDeclared
    this.hasUnions ||= path.isUnion
    if (path.depth === 1) this.bindColumn(path, field)
    path.node[NodeField.Flags] = path.getFlags()
    path.node[NodeField.ValuesPerSlot] = path.isSparse ? 0 : 1
    const { children } = builder
    if (type.kind === 'list' || type.kind === 'map') this.ensureChild(path, NodeRole.Offsets)
    if (type.kind === 'struct') this.bindMembers(path, type.fields, children)
    else if (type.kind === 'list') this.bind(this.ensureChild(path, NodeRole.Items), type.item, children[0])
    else if (type.kind === 'map') {
      this.ensureChild(path, NodeRole.Keys).builder = children[0]
      this.bind(this.ensureChild(path, NodeRole.Values), type.value, children[1])
    }
  }

  private bindColumn(path: Path, field: Field): void {
    const mayCopy = this.plan.verbatim !== null && !path.isSkipped && !hasDeclared(field)
    path.isVerbatim &&= mayCopy
    if (mayCopy && !path.isVerbatim && this.canCopy(path)) {
      path.sourceText = this.sourceTexts.get(field.name) ?? new ColumnBuilder(JSON_TYPE, this.pool)
      this.sourceTexts.set(field.name, path.sourceText)
    }
    // The source text has a slot for every row, and so must its column.
    path.isSparse = this.isSparse && isLeaf(field.type) && field.nullable && path.sourceText === null
  }
}
