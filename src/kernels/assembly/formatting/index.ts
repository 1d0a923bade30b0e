export { shortenFloat32, shortenFloat32Values } from './floats'
export { formatRows } from './rows'
export { rescaleTicks } from './temporal'
export { findInvalidVespaText, findNonFinite, hashDocumentIds, insertDistinctHashes, partitionHashes } from './vespa'
