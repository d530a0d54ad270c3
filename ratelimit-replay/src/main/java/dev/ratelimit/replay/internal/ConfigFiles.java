package dev.ratelimit.replay.internal;

import dev.ratelimit.internal.config.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.Environment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.FileSystemResource;
import org.yaml.snakeyaml.error.YAMLException;

/** Reads configuration files with Spring Boot's loaders. It follows no import, so it reaches for no server. */
final class ConfigFiles {
    private ConfigFiles() {}

    static Environment load(List<Path> files, List<String> profiles) {
        StandardEnvironment environment = new StandardEnvironment();
        environment.setActiveProfiles(profiles.toArray(String[]::new));
        for (Path file : files) {
            for (PropertySource<?> document : documents(file)) {
                Binder binder = new Binder(ConfigurationPropertySources.from(document));
                String[] onProfile = binder.bind("spring.config.activate.on-profile", String[].class)
                        .orElse(new String[0]);
                if (onProfile.length == 0 || environment.matchesProfiles(onProfile)) {
                    environment
                            .getPropertySources()
                            .addAfter(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME, document);
                }
                if (profiles.isEmpty()) {
                    binder.bind("spring.profiles.active", String[].class).ifBound(environment::setActiveProfiles);
                }
            }
        }
        ConfigurationPropertySources.attach(environment);
        return environment;
    }

    private static List<PropertySource<?>> documents(Path file) {
        Setting setting = new Setting("--config", file.toString());
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            throw setting.invalid("which is not a file that can be read", "Check its path.");
        }
        PropertySourceLoader loader = file.toString().endsWith(".properties")
                ? new PropertiesPropertySourceLoader()
                : new YamlPropertySourceLoader();
        try {
            return loader.load(file.toString(), new FileSystemResource(file));
        } catch (IOException | YAMLException malformed) {
            throw setting.invalid("which is not valid YAML in UTF-8", "\n" + malformed.getMessage());
        }
    }
}
