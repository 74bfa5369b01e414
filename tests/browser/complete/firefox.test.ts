import { describe } from "vitest";
import { hasFirefox } from "../../support/firefox.ts";
import { suite } from "./suite.ts";

describe.skipIf(!hasFirefox)("Firefox", () => suite("Firefox"));
