# yaml-language-server: $schema=../job.schema.json
description: Employees who meet a condition that arrives at run time
inputs: employee.gz
options:
  where: SALARY >= $least && $condition
  select: EID, NAME + " " + SURNAME as name, BIRTHDAY, SALARY
params:
  least:
    type: int
    default: 0
  condition:
    type: expression
    default: BIRTHDAY >= date(1981,1,1) && GENDER == "F"
    description: Any condition on the columns of the file
