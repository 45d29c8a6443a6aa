// What the scripts in workflow/, which are loaded on demand, may use of this scope.
Object.assign(globalThis, {
  workflowKit: () => ({
    roleOf, nameOf, contentOf, textsOf, anchorOf, resolve, byRef, startPass, Walk, secretKind, faceOf, nearest, parentOf, queryDeep,
    focused, elementAt, tidy, shorten, isDrawn, isChecked, takesText, valueOf, submitsForm, rgba, holds, statedName, labelledBy,
    HEADINGS, ROWS, TOGGLE_ROLES, FIELD_ROLES, CONTROLS, MASK,
  }),
});
