// Runs the SQL in the first argument.
require('chdb').query(process.argv[2])
