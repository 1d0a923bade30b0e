import { MarquetryError } from '../../job/error.js'
import { MAX_NESTING } from '../../job/limits.js'
import { type Cell, SCALARS, type Scalar, type TensorType, type VespaType } from './types.js'

export interface DocumentType {
  name: string
  fields: Map<string, VespaType>
  /** The fields outside `document`, which Vespa computes. */
  computed: Set<string>
}

/** The words before a pair of braces, and the blocks between them. */
interface Block {
  head: string
  line: number
  blocks: Block[]
}

/** A comment, a quoted string, a tensor type (whose braces open no block), or any other run of text. */
const TOKEN = /#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|tensor\s*(?:<\s*\w+\s*>)?\s*\([^()]*\)|\w+|\s+|./g
const DECLARATION = /(?:^|\s)(schema|search|document|struct)(?:\s+([\w-]+))?(?:\s+inherits\s+([\w\s,-]+?))?\s*$/
const FIELD = /(?:^|\s)field\s+(\w+)\s+type\s+(.+?)\s*$/s
const TENSOR = /^tensor(?:<(double|float|bfloat16|int8)>)?\((.+)\)$/
const DIMENSION = /^(\w+)(?:\{\}|\[([1-9]\d*)\])$/

/** The document type of a `.sd` file. Where the text has several, that is the one which no other inherits. */
export function parseSchema(text: string, file: string | undefined): DocumentType {
  try {
    return new Declarations(parseBlocks(text)).getDocumentType()
  } catch (error) {
    throw error instanceof MarquetryError ? error.at({ file }) : error
  }
}

function parseBlocks(text: string): Block[] {
  const open: Block[] = [{ head: '', line: 1, blocks: [] }]
  let head = ''
  let line = 1
  for (const [token] of text.matchAll(TOKEN)) {
    line += token.split('\n').length - 1
    if (token === '{') {
      const block = { head, line, blocks: [] }
      open[open.length - 1].blocks.push(block)
      if (open.push(block) > MAX_NESTING) throw createSchemaError('the braces nest too deeply', block)
    } else if (token === '}' && open.pop() && open.length === 0)
      throw createSchemaError('this } closes nothing', { line })
    if (token === '{' || token === '}') head = ''
    else if (token[0] !== '#') head += token
  }
  if (open.length > 1) throw createSchemaError('this { is never closed', open[open.length - 1])
  return open[0].blocks
}

interface Declaration extends Block {
  name: string
  parents: string[]
}

class Declarations {
  private readonly documents = new Map<string, Declaration>()
  private readonly structs = new Map<string, Declaration>()
  private readonly computed = new Set<string>()

  constructor(blocks: Block[]) {
    this.collectDeclarations(blocks, '')
  }

  getDocumentType(): DocumentType {
    const all = [...this.documents.values()]
    const leaves = all.filter(({ name }) => !all.some(({ parents }) => parents.includes(name)))
    if (leaves.length !== 1) throw createSchemaError(`it must declare one document type, but has ${leaves.length}`, {})
    return { name: leaves[0].name, fields: this.resolveFields(leaves[0], this.documents, 0), computed: this.computed }
  }

  private collectDeclarations(blocks: Block[], schema: string, inDocument = false): void {
    for (const block of blocks) {
      const field = FIELD.exec(block.head)
      if (field !== null && !inDocument) this.computed.add(field[1])
      const [, keyword, name = schema, inherits = ''] = (field === null && DECLARATION.exec(block.head)) || []
      if (keyword === undefined) continue
      const declaration = { ...block, name, parents: inherits.match(/[\w-]+/g) ?? [] }
      if (keyword === 'struct') this.structs.set(name, declaration)
      else this.collectDeclarations(block.blocks, name, keyword === 'document')
      if (keyword === 'document') this.documents.set(name, declaration)
    }
  }

  private resolveFields(
    declaration: Declaration,
    candidates: Map<string, Declaration>,
    depth: number,
  ): Map<string, VespaType> {
    if (depth > MAX_NESTING) throw createSchemaError(`${declaration.name} contains or inherits itself`, declaration)
    const fields = declaration.parents.flatMap((name) => {
      const parent = candidates.get(name)
      if (parent !== undefined) return [...this.resolveFields(parent, candidates, depth + 1)]
      throw createSchemaError(
        `${declaration.name} inherits ${name}; give a file that has the text of both schemas`,
        declaration,
      )
    })
    for (const block of declaration.blocks) {
      const match = FIELD.exec(block.head)
      if (match !== null) fields.push([match[1], this.resolveType(match[2].replace(/\s/g, ''), block, depth + 1)])
    }
    return new Map(fields)
  }

  private resolveType(text: string, block: Block, depth: number): VespaType {
    if (depth > MAX_NESTING) throw createSchemaError('the type contains itself, or nests too deeply', block)
    const [, outer = text, inner] = /^(\w+)<(.+)>$/.exec(text) ?? []
    const resolveNested = (part: string): VespaType => this.resolveType(part, block, depth + 1)
    const struct = this.structs.get(text)
    if (struct !== undefined) return { kind: 'struct', fields: this.resolveFields(struct, this.structs, depth + 1) }
    if (Object.hasOwn(SCALARS, outer)) return { kind: outer as Scalar }
    if (text === 'position') return { kind: 'position' }
    if (outer === 'array' && inner) return { kind: 'array', item: resolveNested(inner) }
    if (outer === 'weightedset' && inner)
      return { kind: 'map', key: resolveNested(inner), value: { kind: 'int' }, weighted: true }
    const entry = outer === 'map' ? /^(\w+),(.+)$/.exec(inner ?? '') : null
    if (entry !== null) return { kind: 'map', key: resolveNested(entry[1]), value: resolveNested(entry[2]) }
    const tensor = parseTensorType(text)
    if (tensor === undefined) throw createSchemaError(`the type ${text} is unknown`, block)
    return tensor
  }
}

function parseTensorType(text: string): TensorType | undefined {
  const [, cell = 'double', dimensions = ''] = TENSOR.exec(text) ?? []
  const type: TensorType = { kind: 'tensor', cell: cell as Cell, mapped: [], indexed: [] }
  const matches = dimensions.split(',').map((dimension) => DIMENSION.exec(dimension))
  if (!matches.every((match) => match !== null)) return undefined
  for (const [, name, size] of matches.sort((a, b) => (a[1] < b[1] ? -1 : 1))) {
    if (size === undefined) type.mapped.push(name)
    else type.indexed.push({ name, size: Number(size) })
  }
  return type
}

function createSchemaError(reason: string, { line }: { line?: number }): MarquetryError {
  return new MarquetryError('usage', `--vespa-schema: ${reason}`, { line })
}
