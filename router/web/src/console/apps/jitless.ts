// Zod tries `new Function` when a schema is made, which the console's policy forbids and reports.

import { config } from "zod";

config({ jitless: true });
