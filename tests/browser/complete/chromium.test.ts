import { describe } from "vitest";
import { suite } from "./suite.ts";

describe("Chromium", () => suite("Chromium"));
