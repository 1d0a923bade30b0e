import { ByteSink } from '../../columnar/byte-sink.js'
import { NO_INTS } from '../../columnar/column.js'
import { Arena } from '../../kernels/arena.js'
import {
  NODE_ALIGNMENT,
  NODE_KEY_OFFSET,
  NodeField,
  type NodeRole,
  StateField,
} from '../../kernels/assembly/json/layout.js'
import { copyArrayBytes } from '../../kernels/copy.js'
import type { MemoryPool } from '../../kernels/memory-pool.js'
import type { JsonScanner } from './scanner.js'

const FIRST_CHUNK_BYTES = 2 ** 16
/** Each exhausted chunk costs another pass over a batch, so the table grows steeply. */
const GROWTH_FACTOR = 3
const BYTES_PER_BUCKET = 64

/** The memory of the path nodes, which the kernels allocate as they meet new keys. */
export class NodeTable {
  private readonly chunks: Uint8Array[] = []
  private capacityBytes = 0
  private buckets: Int32Array = NO_INTS
  private readonly markerLists: Arena
  private readonly key: ByteSink

  constructor(
    private readonly pool: MemoryPool,
    private readonly scanner: JsonScanner,
  ) {
    this.markerLists = new Arena(pool)
    this.key = new ByteSink(0, pool)
  }

  /** Removes all nodes, and returns the new root. */
  reset(): Uint32Array {
    for (const chunk of this.chunks.splice(0)) this.pool.free(chunk)
    this.markerLists.reset()
    this.capacityBytes = 0
    this.addChunk(FIRST_CHUNK_BYTES)
    return this.getNode(this.chunks[0].byteOffset)
  }

  /** Makes room for more nodes, among them one for the key last read. */
  grow(): void {
    const nodeBytes = NODE_KEY_OFFSET + this.scanner.state[StateField.KeyLength] + NODE_ALIGNMENT
    this.addChunk(Math.max(GROWTH_FACTOR * this.capacityBytes, nodeBytes))
  }

  /** A view of a node, indexed by `NodeField`. */
  getNode(address: number): Uint32Array {
    return new Uint32Array(this.chunks[this.chunks.length - 1].buffer, address, NodeField.ValuesPerSlot + 1)
  }

  getKey(node: Uint32Array): string {
    return Buffer.from(node.buffer, node.byteOffset + NODE_KEY_OFFSET, node[NodeField.KeyLength]).toString()
  }

  /** Finds or adds the member with a name, or the child with a role, and returns its address. */
  ensureChild(parent: number, child: string | NodeRole): number {
    const { key } = this
    const { kernels, stateAddress } = this.scanner
    key.length = 0
    if (typeof child === 'string') key.appendText(child)
    for (; ; this.grow()) {
      const address =
        typeof child === 'string'
          ? kernels.ensureJsonMember(stateAddress, parent, key.bytes.byteOffset, key.length)
          : kernels.ensureJsonChild(stateAddress, parent, child)
      if (address !== 0) return address >>> 0
    }
  }

  /** Writes a list for `NodeField.NullMarkers`, and returns its address. */
  addMarkers(markers: readonly string[]): number {
    const encodeUint32 = (value: number) => new Uint8Array(Uint32Array.of(value).buffer)
    const elements = markers.flatMap((marker) => [encodeUint32(Buffer.byteLength(marker)), Buffer.from(marker)])
    const encoded = Buffer.concat([encodeUint32(markers.length), ...elements])
    const list = this.markerLists.bytes(encoded.length)
    copyArrayBytes(encoded, list)
    return list.byteOffset
  }

  private addChunk(byteCount: number): void {
    const { kernels, stateAddress } = this.scanner
    const chunk = this.pool.bytes(byteCount)
    const isFirst = this.chunks.push(chunk) === 1
    this.capacityBytes += byteCount
    const bucketBits = Math.ceil(Math.log2(this.capacityBytes / BYTES_PER_BUCKET))
    this.pool.free(this.buckets)
    this.buckets = this.pool.ints(2 ** bucketBits)
    kernels.addJsonNodeChunk(stateAddress, chunk.byteOffset, byteCount, this.buckets.byteOffset, bucketBits, isFirst)
  }
}
