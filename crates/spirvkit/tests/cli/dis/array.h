// RUN: dis %
#pragma once
static const uint32_t shader[] = {
    0x07230203, 0x00010300, 0x0, 0x1, 0x0, /* the header */
    0x00020011, 0x00000001,
};
