! Includes RANK_TEMPLATE once for each rank.

#define AXES :
#define RANKED(name) JOIN(name,_1)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :
#define RANKED(name) JOIN(name,_2)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :, :
#define RANKED(name) JOIN(name,_3)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :, :, :
#define RANKED(name) JOIN(name,_4)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :, :, :, :
#define RANKED(name) JOIN(name,_5)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :, :, :, :, :
#define RANKED(name) JOIN(name,_6)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :, :, :, :, :, :
#define RANKED(name) JOIN(name,_7)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED

#define AXES :, :, :, :, :, :, :, :
#define RANKED(name) JOIN(name,_8)
#include RANK_TEMPLATE
#undef AXES
#undef RANKED
