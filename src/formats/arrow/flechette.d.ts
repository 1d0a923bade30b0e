// The package's entry point takes only whole tables. Its message coders lie deeper, apart from their declarations.
declare module '@uwdata/flechette/src/constants.js' {
  export * from '@uwdata/flechette/dist/types/constants.js'
}
declare module '@uwdata/flechette/src/decode/block.js' {
  export * from '@uwdata/flechette/dist/types/decode/block.js'
}
declare module '@uwdata/flechette/src/decode/dictionary-batch.js' {
  export * from '@uwdata/flechette/dist/types/decode/dictionary-batch.js'
}
declare module '@uwdata/flechette/src/decode/record-batch.js' {
  export * from '@uwdata/flechette/dist/types/decode/record-batch.js'
}
declare module '@uwdata/flechette/src/decode/schema.js' {
  export * from '@uwdata/flechette/dist/types/decode/schema.js'
}
declare module '@uwdata/flechette/src/encode/builder.js' {
  export * from '@uwdata/flechette/dist/types/encode/builder.js'
}
declare module '@uwdata/flechette/src/encode/footer.js' {
  export * from '@uwdata/flechette/dist/types/encode/footer.js'
}
declare module '@uwdata/flechette/src/encode/message.js' {
  export * from '@uwdata/flechette/dist/types/encode/message.js'
}
declare module '@uwdata/flechette/src/encode/record-batch.js' {
  export * from '@uwdata/flechette/dist/types/encode/record-batch.js'
}
declare module '@uwdata/flechette/src/encode/schema.js' {
  export * from '@uwdata/flechette/dist/types/encode/schema.js'
}
declare module '@uwdata/flechette/src/encode/sink.js' {
  export * from '@uwdata/flechette/dist/types/encode/sink.js'
}
declare module '@uwdata/flechette/src/util/read.js' {
  export * from '@uwdata/flechette/dist/types/util/read.js'
}
