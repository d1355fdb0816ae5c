// Every Node process of a test command loads this first. Its syntax suits any version of Node.
'use strict';

var isWanted = process.env.APR_EXEC_RECORDS || process.env.APR_NODE_PLAN;
if (isWanted && parseInt(process.versions.node, 10) >= 16) require('./plug.cjs');
