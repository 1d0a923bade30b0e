export { gatherCsvColumn } from './gathering'
export { indexCsvRecords, selectRegularRecords } from './indexing'
export { indexTextLines } from './lines'
export { containsBytePair, findLocaleHints } from './sniffing'
