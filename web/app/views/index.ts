import { chatView } from "./chat.ts";
import { exploreView } from "./explore.ts";
import { lessonsView } from "./lessons.ts";
import { studyView } from "./study.ts";
import type { PageView } from "./view.ts";
import { writeView } from "./write.ts";

/** The page's views, in the order of its navigation. The first opens by default. */
export const VIEWS: readonly [PageView, ...PageView[]] = [
  exploreView,
  lessonsView,
  chatView,
  writeView,
  studyView,
];
