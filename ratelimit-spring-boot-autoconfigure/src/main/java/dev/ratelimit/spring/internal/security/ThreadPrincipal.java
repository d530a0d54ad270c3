package dev.ratelimit.spring.internal.security;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** The user whom Spring Security has authenticated on this thread. */
public final class ThreadPrincipal {
    private static final boolean SECURITY_PRESENT = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", ThreadPrincipal.class.getClassLoader());

    private ThreadPrincipal() {}

    /** Returns null for an anonymous caller, and without Spring Security. */
    public static @Nullable Principal get() {
        return SECURITY_PRESENT ? Holder.get() : null;
    }

    private static final class Holder {
        static @Nullable Principal get() {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user == null || user instanceof AnonymousAuthenticationToken || !user.isAuthenticated()
                    ? null
                    : user;
        }
    }
}
