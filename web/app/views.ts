import { chatView } from "./chat/view.ts";
import { exploreView } from "./explore/view.ts";
import { lessonsView } from "./lessons/view.ts";
import { studyView } from "./study/view.ts";
import type { PageView } from "./view.ts";
import { writeView } from "./write/view.ts";

/** The page's views, in the order of its navigation. The first opens by default. */
export const VIEWS: readonly [PageView, ...PageView[]] = [
  exploreView,
  lessonsView,
  chatView,
  writeView,
  studyView,
];
