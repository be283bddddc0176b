/* TCP sockets with their counts of bytes, from the kernel's sock_diag, as ss(8) has them. */
#include "gather/running/readers.h"

#include "base/child.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ESTABLISHED = 1, LISTEN = 10 }; /* <netinet/tcp.h> has these, but lacks the counts */

static const char *address_text(struct fp_arena *arena, int family, const void *address)
{
    char text[INET6_ADDRSTRLEN] = "";
    struct in6_addr wide;
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED((struct in6_addr *)memcpy(&wide, address, 16)))
        inet_ntop(AF_INET, &wide.s6_addr[12], text, sizeof text);
    else
        inet_ntop(family, address, text, sizeof text);
    return fp_strdup(arena, text);
}

static long long bytes_moved(const char *at, const char *end)
{
    struct tcp_info info = {0};
    for (struct rtattr head; end - at >= (ptrdiff_t)sizeof head; at += RTA_ALIGN(head.rta_len)) {
        memcpy(&head, at, sizeof head);
        if (head.rta_len < sizeof head || head.rta_len > end - at)
            break;
        size_t length = head.rta_len - sizeof head;
        if (head.rta_type == INET_DIAG_INFO)
            memcpy(&info, at + sizeof head, length < sizeof info ? length : sizeof info);
    }
    return (long long)(info.tcpi_bytes_acked + info.tcpi_bytes_received);
}

static void add_socket(struct fp_arena *arena, const char *at, const char *end,
                       struct fp_sockets *sockets)
{
    struct inet_diag_msg found;
    if (end - at < (ptrdiff_t)sizeof found)
        return;
    memcpy(&found, at, sizeof found);
    if (found.idiag_uid == geteuid())
        *FP_APPEND(arena, sockets->items, sockets->count) = (struct fp_socket){
            .inode = found.idiag_inode,
            .address = address_text(arena, found.idiag_family, found.id.idiag_src),
            .peer = address_text(arena, found.idiag_family, found.id.idiag_dst),
            .port = ntohs(found.id.idiag_sport),
            .peer_port = ntohs(found.id.idiag_dport),
            .listens = found.idiag_state == LISTEN,
            .bytes = bytes_moved(at + sizeof found, end),
        };
}

/* Returns an errno value. */
static int list_family(struct fp_arena *arena, int fd, unsigned char family,
                       struct fp_sockets *sockets)
{
    const struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
                 {.sdiag_family = family,
                  .sdiag_protocol = IPPROTO_TCP,
                  .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                  .idiag_states = 1 << ESTABLISHED | 1 << LISTEN}};
    static char block[32768];
    if (send(fd, &request, sizeof request, 0) < 0)
        return errno;
    for (ssize_t got; (got = recv(fd, block, sizeof block, 0)) > 0;) {
        struct nlmsghdr head;
        for (ssize_t at = 0; got - at > (ssize_t)sizeof head; at += NLMSG_ALIGN(head.nlmsg_len)) {
            int fault;
            memcpy(&head, block + at, sizeof head);
            if (head.nlmsg_len < sizeof head + sizeof fault || head.nlmsg_len > got - at)
                return EPROTO;
            if (head.nlmsg_type == NLMSG_DONE || head.nlmsg_type == NLMSG_ERROR)
                return -*(int *)memcpy(&fault, block + at + sizeof head, sizeof fault);
            add_socket(arena, block + at + sizeof head, block + at + head.nlmsg_len, sockets);
        }
    }
    return errno;
}

static int by_inode(const void *one, const void *other)
{
    const struct fp_socket *a = one, *b = other;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

int fp_sockets_read(struct fp_arena *arena, struct fp_sockets *sockets, struct fp_error *err)
{
    *sockets = (struct fp_sockets){.at_ms = fp_now_ms()};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    int fault = fd < 0 ? errno : list_family(arena, fd, AF_INET, sockets);
    if (!fault)
        list_family(arena, fd, AF_INET6, sockets); /* which a kernel may lack */
    if (fd >= 0)
        close(fd);
    if (sockets->count)
        qsort(sockets->items, sockets->count, sizeof *sockets->items, by_inode);
    return fault ? fp_fail(err, fault, "the kernel does not list TCP connections") : 0;
}

const struct fp_socket *fp_socket_find(const struct fp_sockets *sockets, unsigned long inode)
{
    return sockets->count ? bsearch(&(struct fp_socket){.inode = inode}, sockets->items,
                                    sockets->count, sizeof *sockets->items, by_inode)
                          : NULL;
}

struct fp_strings fp_own_addresses(struct fp_arena *arena)
{
    struct fp_strings addresses = {0};
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) < 0)
        return addresses;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        const void *address = one->ifa_addr;
        int family = address ? one->ifa_addr->sa_family : AF_UNSPEC;
        const struct sockaddr_in *narrow = address;
        const struct sockaddr_in6 *wide = address;
        if (family == AF_INET)
            fp_strings_add(arena, &addresses, address_text(arena, family, &narrow->sin_addr));
        else if (family == AF_INET6)
            fp_strings_add(arena, &addresses, address_text(arena, family, &wide->sin6_addr));
    }
    freeifaddrs(all);
    return addresses;
}
