export { MarquetryError } from './job/error.js'
